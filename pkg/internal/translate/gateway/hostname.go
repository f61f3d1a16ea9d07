package gateway

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Here a host name is exact, or "*.example.com" for any number of labels, or empty for any name.

func validHostname(name string) bool {
	return len(validation.IsDNS1123Subdomain(strings.TrimPrefix(name, "*."))) == 0
}

// covers reports whether all that inner stands for is also meant by outer.
func covers(outer, inner string) bool {
	suffix, wildcard := strings.CutPrefix(outer, "*")
	return outer == "" || outer == inner || wildcard && strings.HasSuffix(inner, suffix)
}

// intersect returns the narrower of two names, or false if they have nothing in common.
func intersect(a, b string) (string, bool) {
	if covers(a, b) {
		return b, true
	}
	return a, covers(b, a)
}

// coveringNames lists the name and all that cover it, narrowest first.
func coveringNames(name string) []string {
	names := []string{name}
	if name == "" {
		return names
	}
	for rest := strings.TrimPrefix(name, "*."); strings.Contains(rest, "."); {
		_, rest, _ = strings.Cut(rest, ".")
		names = append(names, "*."+rest)
	}
	return append(names, "")
}
