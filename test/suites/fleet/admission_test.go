//go:build linux && suite

package fleet

import (
	"strings"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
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
}
