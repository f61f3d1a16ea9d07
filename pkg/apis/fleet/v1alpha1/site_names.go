package v1alpha1

import "regexp"

const (
	// SiteLabel is on all that the hub makes for a site, and holds the site's name.
	SiteLabel = "fleet.lintel.dev/site"

	// MaxSiteName leaves room for the rest of the namespace's name.
	MaxSiteName = 49
)

// HubNamespace is the site's namespace on the hub. It has a part of the UID, because a watch outlives
// the right to start it: a revoked site must see nothing of a later one that has its name.
func (s *Site) HubNamespace() string {
	return "site-" + s.Name + "-" + string(s.UID[:min(len(s.UID), 8)])
}

var hubNamespace = regexp.MustCompile(`^site-(.+)-[0-9a-f]{8}$`)

// SiteOfNamespace returns the name of the Site that a hub namespace was made for, or "".
// The Site of that name may be a later one; compare with its HubNamespace.
func SiteOfNamespace(namespace string) string {
	if match := hubNamespace.FindStringSubmatch(namespace); match != nil {
		return match[1]
	}
	return ""
}
