package enrollment

import (
	"strings"
	"testing"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
)

func TestWhoMayAsk(t *testing.T) {
	type scene struct {
		site      *v1alpha1.Site
		request   *certificatesv1.CertificateSigningRequest
		bootstrap *corev1.ServiceAccount
	}
	key, err := identity.NewKey()
	if err != nil {
		t.Fatal(err)
	}
	id, neighbour := identity.Site{Name: "a", UID: "0a1b2c3d-1"}, identity.Site{Name: "b", UID: "0a1b2c3d-2"}
	for name, c := range map[string]struct {
		edit    func(*scene)
		refusal string
	}{
		"a new token":                     {func(*scene) {}, ""},
		"a token again, with its key":     {func(s *scene) { s.site.Status.PublicKey = key.Public() }, ""},
		"a token again, with another key": {func(s *scene) { s.site.Status.PublicKey = []byte("other") }, "used"},
		"a token that was replaced":       {func(s *scene) { s.bootstrap.UID = "later" }, "replaced"},
		"a token whose account is gone":   {func(s *scene) { s.bootstrap = nil }, "used"},
		"the site's certificate":          {func(s *scene) { s.request.Spec.Username, s.site.Status.PublicKey = id.User(), []byte("old") }, ""},
		"the site's token":                {func(s *scene) { s.request.Spec.Username = id.AccountUser(identity.SiteAccount) }, ""},
		"another account of the site's":   {func(s *scene) { s.request.Spec.Username = id.AccountUser("default") }, "only the site"},
		"another site":                    {func(s *scene) { s.request.Spec.Username = neighbour.User() }, "only the site"},
		"another site's bootstrap token":  {func(s *scene) { s.request.Spec.Username = neighbour.AccountUser(identity.BootstrapAccount) }, "only the site"},
		"a revoked site":                  {func(s *scene) { s.site.Spec.Revoked = true }, "revoked"},
		"an earlier site":                 {func(s *scene) { s.site.UID = "ffffffff-1" }, "earlier"},
	} {
		s := scene{
			site:      &v1alpha1.Site{ObjectMeta: metav1.ObjectMeta{Name: id.Name, UID: id.UID}},
			bootstrap: &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{UID: "account"}},
		}
		if s.request, err = identity.MakeRequest(s.site, key); err != nil {
			t.Fatal(err)
		}
		s.request.Spec.Username, s.request.Spec.UID = id.AccountUser(identity.BootstrapAccount), "account"
		c.edit(&s)
		if _, err := judge(s.request, s.site, s.bootstrap); (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %v, want the refusal %q", name, err, c.refusal)
		}
	}
}
