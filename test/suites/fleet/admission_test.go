//go:build linux && suite

package fleet

import (
	"strings"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/test/cluster"
)

func (f *fleet) testSiteAdmission(t *testing.T) {
	if spec := f.hub.site(t, "a").Spec; spec.Credential != v1alpha1.CredentialCertificate || spec.CredentialLifetime.Duration != 720*time.Hour {
		t.Errorf("The defaults are %+v", spec)
	}
	for fields, want := range map[string]string{
		"metadata: {name: shop.north}":                          "metadata.name",
		"metadata: {name: " + strings.Repeat("x", 50) + "}":     "at most 49",
		"metadata: {name: c}, spec: {credential: Password}":     "spec.credential",
		"metadata: {name: c}, spec: {credentialLifetime: 1m}":   "from 10m to 8760h",
		"metadata: {name: c}, spec: {credentialLifetime: soon}": "spec.credentialLifetime",
	} {
		output, err := f.hub.Kubectl("---\n{apiVersion: fleet.lintel.dev/v1alpha1, kind: Site, "+fields+"}", "create", "--filename=-")
		if err == nil || !strings.Contains(output, want) {
			t.Errorf("A Site with %s gave %q, want a refusal with %q", fields, output, want)
		}
	}
	checkReportsStayReadable(t, f.hub.Cluster, "a")
}

// One Site that the hub could not decode would keep it from listing any.
func checkReportsStayReadable(t *testing.T, c *cluster.Cluster, site string) {
	write := func(report, value string) (string, error) {
		return c.Kubectl("", "patch", "site/"+site, "--subresource=status", "--dry-run=server", "--type=merge",
			`--patch={"status": {"report": `+strings.ReplaceAll(report, "?", value)+`}}`)
	}
	for _, test := range []struct {
		report, sound, unreadable string
		fields                    []string
	}{
		{
			`{"certificate": {"secret": "s", "notAfter": ?}, "meshes": [{"name": "m", "anchorNotAfter": ?, "issuerNotAfter": ?}]}`,
			`"2030-01-02T03:04:05Z"`, `"2030-01-02t03:04:05z"`, []string{"notAfter", "anchorNotAfter", "issuerNotAfter"},
		},
		{
			`{"proxiesTotal": ?, "proxiesInSync": ?, "objectsWithFindings": ?, "objects": [{"kind": "k", "count": ?}], "proxies": [{"name": "p", "state": "s", "rejected": ?}]}`,
			"2147483647", "2147483648", []string{"proxiesTotal", "proxiesInSync", "objectsWithFindings", "count", "rejected"},
		},
	} {
		if output, err := write(test.report, test.sound); err != nil {
			t.Errorf("A report with %s is refused: %s", test.sound, output)
		}
		output, _ := write(test.report, test.unreadable)
		for _, field := range test.fields {
			expectText(t, output, "."+field+": Invalid value")
		}
	}
}
