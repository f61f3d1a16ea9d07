//go:build linux && suite

package fleet

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509/pkix"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/client/fleet/clientset/versioned"
	"lintel.dev/lintel/test/await"
)

// visitor calls the hub with a site's credential.
type visitor struct {
	config *rest.Config
	kube   kubernetes.Interface
	fleet  versioned.Interface
}

func newVisitor(t *testing.T, secret *corev1.Secret) visitor {
	t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig(secret.Data["kubeconfig"])
	if err != nil {
		t.Fatal(err)
	}
	config.QPS = -1
	return visitor{config, kubernetes.NewForConfigOrDie(config), versioned.NewForConfigOrDie(config)}
}

func (s *site) visitor(t *testing.T) visitor { return newVisitor(t, s.stored(t)) }

// visitorOf takes the output of `lintel fleet token`.
func visitorOf(t *testing.T, invitation string) visitor {
	t.Helper()
	var secret corev1.Secret
	if err := yaml.Unmarshal([]byte(invitation), &secret); err != nil {
		t.Fatal(err)
	}
	return newVisitor(t, &secret)
}

func (v visitor) user(t *testing.T) string {
	t.Helper()
	review, err := v.kube.AuthenticationV1().SelfSubjectReviews().Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return review.Status.UserInfo.Username
}

func (v visitor) readSite(t *testing.T, name string) error {
	return errorOf(v.fleet.FleetV1alpha1().Sites().Get(t.Context(), name, metav1.GetOptions{}))
}

// awaitUnauthorized waits until the API server does not take the credential any more.
func (v visitor) awaitUnauthorized(t *testing.T, site string) {
	t.Helper()
	await.Until(t, "a credential of site "+site+" to be void", func() error {
		err := v.readSite(t, site)
		return expect(apierrors.IsUnauthorized(err), "it gives %v", err)
	})
}

func (v visitor) patchSite(t *testing.T, name, patch string, subresource ...string) error {
	return errorOf(v.fleet.FleetV1alpha1().Sites().Patch(t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...))
}

func (v visitor) listAssignments(t *testing.T, namespace string) error {
	return errorOf(v.fleet.FleetV1alpha1().Assignments(namespace).List(t.Context(), metav1.ListOptions{}))
}

func errorOf[T any](_ T, err error) error { return err }

func requestName(site *v1alpha1.Site) string { return "lintel-" + site.HubNamespace() }

// ask files a request with a new key, under the name of one site's and for the subject of another's.
func (v visitor) ask(t *testing.T, as, subject *v1alpha1.Site) error {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	pem, err := cert.MakeCSR(key, &pkix.Name{CommonName: "lintel:site:" + subject.Name + ":" + string(subject.UID), Organization: []string{"lintel:sites"}}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	signer := certificatesv1.KubeAPIServerClientSignerName
	if as.Spec.Credential == v1alpha1.CredentialToken {
		signer = "fleet.lintel.dev/site-token"
	}
	requests := v.kube.CertificatesV1().CertificateSigningRequests()
	_ = requests.Delete(t.Context(), requestName(as), metav1.DeleteOptions{}) // One that stays fails the next call.
	return errorOf(requests.Create(t.Context(), &certificatesv1.CertificateSigningRequest{
		ObjectMeta: metav1.ObjectMeta{Name: requestName(as), Labels: map[string]string{v1alpha1.SiteLabel: as.Name}},
		Spec: certificatesv1.CertificateSigningRequestSpec{
			Request: pem, SignerName: signer, ExpirationSeconds: new(int32(600)),
			Usages: []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth},
		},
	}, metav1.CreateOptions{}))
}

// checkDecision has a visitor ask, and compares the hub's decision, as "TYPE: MESSAGE", with its beginning.
func (h *hub) checkDecision(t *testing.T, v visitor, as, subject *v1alpha1.Site, want string) {
	t.Helper()
	if err := v.ask(t, as, subject); err != nil {
		t.Fatal(err)
	}
	await.Until(t, "the hub's decision", func() error {
		request, err := h.Client.CertificatesV1().CertificateSigningRequests().Get(t.Context(), requestName(as), metav1.GetOptions{})
		if err != nil || len(request.Status.Conditions) == 0 {
			return expect(false, "there is none (%v)", err)
		}
		if decision := request.Status.Conditions[0]; !strings.HasPrefix(string(decision.Type)+": "+decision.Message, want) {
			t.Errorf("The hub decided %+v, want %s", decision, want)
		}
		return nil
	})
}

func checkForbidden(t *testing.T, attempts map[string]error) {
	t.Helper()
	for attempt, err := range attempts {
		if !apierrors.IsForbidden(err) {
			t.Errorf("To %s gave %v, want it forbidden", attempt, err)
		}
	}
}

const someReport = `{"status": {"report": {"kubernetesVersion": "v1.0.0"}}}`

func (f *fleet) checkConfined(t *testing.T, s, neighbour *site) {
	t.Helper()
	ctx, v, own, other := t.Context(), s.visitor(t), f.hub.site(t, s.name), f.hub.site(t, neighbour.name)
	dryRun := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}
	sites, leases := v.fleet.FleetV1alpha1().Sites(), v.kube.CoordinationV1().Leases
	for attempt, err := range map[string]error{
		"read its Site":        v.readSite(t, own.Name),
		"write its report":     errorOf(sites.Patch(ctx, own.Name, types.MergePatchType, []byte(someReport), dryRun, "status")),
		"list its Assignments": v.listAssignments(t, own.HubNamespace()),
	} {
		if err != nil {
			t.Errorf("The site cannot %s: %v", attempt, err)
		}
	}
	checkForbidden(t, map[string]error{
		"read the other Site":               v.readSite(t, other.Name),
		"write the other's report":          v.patchSite(t, other.Name, someReport, "status"),
		"list Sites":                        errorOf(sites.List(ctx, metav1.ListOptions{})),
		"list Bundles":                      errorOf(v.fleet.FleetV1alpha1().Bundles().List(ctx, metav1.ListOptions{})),
		"list the other's Assignments":      v.listAssignments(t, other.HubNamespace()),
		"list all Assignments":              v.listAssignments(t, metav1.NamespaceAll),
		"answer the other's Assignment":     errorOf(v.fleet.FleetV1alpha1().Assignments(other.HubNamespace()).Patch(ctx, "any", types.MergePatchType, []byte("{}"), dryRun, "status")),
		"change its own Assignment":         errorOf(v.fleet.FleetV1alpha1().Assignments(own.HubNamespace()).Patch(ctx, "any", types.MergePatchType, []byte("{}"), dryRun)),
		"read the other's Lease":            errorOf(leases(other.HubNamespace()).Get(ctx, "lintel-site", metav1.GetOptions{})),
		"read the other's request":          errorOf(v.kube.CertificatesV1().CertificateSigningRequests().Get(ctx, requestName(other), metav1.GetOptions{})),
		"file the other's request":          v.ask(t, other, other),
		"mint itself a token":               errorOf(v.kube.CoreV1().ServiceAccounts(own.HubNamespace()).CreateToken(ctx, "lintel-site", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})),
		"write its labels":                  v.patchSite(t, own.Name, `{"metadata": {"labels": {"tier": "gold"}}}`),
		"write its spec":                    v.patchSite(t, own.Name, `{"spec": {"credentialLifetime": "8000h"}}`),
		"replace its recorded key":          v.patchSite(t, own.Name, `{"status": {"publicKey": "AAAA"}}`, "status"),
		"remove its recorded key":           v.patchSite(t, own.Name, `{"status": {"publicKey": null}}`, "status"),
		"write its conditions":              v.patchSite(t, own.Name, `{"status": {"conditions": []}}`, "status"),
		"name the other's namespace as its": v.patchSite(t, own.Name, `{"status": {"namespace": "`+other.HubNamespace()+`"}}`, "status"),
	})
	// The API server passes over all but the status here.
	if err := v.patchSite(t, own.Name, `{"metadata": {"labels": {"tier": "gold"}}, "spec": {"credentialLifetime": "8000h"}}`, "status"); err != nil {
		t.Error(err)
	}
	f.hub.checkDecision(t, v, own, other, "Denied: the subject must be")
	if now := f.hub.site(t, own.Name); now.Labels["tier"] != "" || now.Generation != own.Generation || string(now.Status.PublicKey) != string(own.Status.PublicKey) {
		t.Errorf("The site has changed its Site to %+v", now)
	}
}

func (f *fleet) testConfinement(t *testing.T) {
	f.checkConfined(t, f.a, f.b)
	f.hub.awaitEvent(t, "a", "CredentialDenied")

	// A right that somebody adds by hand does not last.
	name := requestName(f.hub.site(t, "a"))
	f.hub.MustKubectl(t, "patch", "clusterrole/"+name, "--type=json", `--patch=[{"op": "add", "path": "/rules/0/resourceNames/-", "value": "b"}]`)
	await.Until(t, "the hub to repair the role", func() error {
		names := f.hub.MustKubectl(t, "get", "clusterrole/"+name, "--output=jsonpath={.rules[0].resourceNames[*]}")
		return expect(names == "a", "it names %s", names)
	})
}

func (f *fleet) testBootstrapToken(t *testing.T) {
	t.Cleanup(func() { f.hub.MustKubectl(t, "delete", "site/c") })
	earlier := visitorOf(t, f.hub.lintel(t, "fleet", "token", "c"))
	v, c, a := visitorOf(t, f.hub.lintel(t, "fleet", "token", "c", "--ttl=10m")), f.hub.site(t, "c"), f.hub.site(t, "a")
	await.Until(t, "the token to work", func() error { return v.readSite(t, "c") })
	earlier.awaitUnauthorized(t, "c")
	checkForbidden(t, map[string]error{
		"read another Site":           v.readSite(t, "a"),
		"file another site's request": v.ask(t, a, a),
		"write the report":            v.patchSite(t, "c", someReport, "status"),
		"list Assignments":            v.listAssignments(t, c.HubNamespace()),
	})
	f.hub.checkDecision(t, v, c, a, "Denied: the subject must be")
	f.hub.checkDecision(t, visitor{kube: f.hub.Client}, c, c, "Denied: only the site itself")
	f.hub.checkDecision(t, v, c, c, "Approved")
	f.hub.checkDecision(t, v, c, c, "Denied: the bootstrap token has been used")
}

func (f *fleet) testRevocation(t *testing.T) {
	old, v, stored := f.hub.site(t, "b"), f.b.visitor(t), f.b.stored(t)
	f.hub.awaitRecovery(t, stored, http.StatusOK)
	watching, err := v.fleet.FleetV1alpha1().Assignments(old.HubNamespace()).Watch(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	seen := make(chan []string, 1)
	go func() {
		var names []string
		for event := range watching.ResultChan() {
			if assignment, ok := event.Object.(*v1alpha1.Assignment); ok {
				names = append(names, assignment.Name)
			}
		}
		seen <- names
	}()

	f.hub.controller.stop(t)
	f.hub.lintel(t, "fleet", "revoke", "b")
	// The API server's own cache of rights is all that lies between.
	await.Until(t, "the site to be shut out", func() error {
		return expect(apierrors.IsForbidden(v.readSite(t, "b")) && apierrors.IsForbidden(v.listAssignments(t, old.HubNamespace())), "it is not")
	})
	if output, err := f.hub.Kubectl("", "patch", "site/b", "--type=merge", `--patch={"spec": {"revoked": false}}`); err == nil || !strings.Contains(output, "final") {
		t.Errorf("Undoing a revocation gave %q", output)
	}
	f.hub.controller.start(t)
	f.hub.awaitReady(t)
	f.hub.awaitReason(t, "b", "Revoked")
	f.hub.awaitRecovery(t, stored, http.StatusForbidden)

	f.b.Apply(t, f.b.token(t))
	f.b.awaitJoined(t)
	await.Until(t, "a Bundle to reach the new site", f.greet(t, "successor"))
	successor := f.hub.site(t, "b")
	checkForbidden(t, map[string]error{
		"read the new Site":               v.readSite(t, "b"),
		"write the new site's report":     v.patchSite(t, "b", someReport, "status"),
		"list the new site's Assignments": v.listAssignments(t, successor.HubNamespace()),
		"ask for the old credential":      v.ask(t, old, old),
		"ask for the new credential":      v.ask(t, successor, successor),
	})
	f.hub.awaitRecovery(t, stored, http.StatusForbidden)
	watching.Stop()
	if slices.Contains(<-seen, "successor") {
		t.Error("The revoked site's watch saw the new site's Assignment")
	}
}

func (f *fleet) testHubRights(t *testing.T) {
	config := rest.AnonymousClientConfig(f.hub.Config)
	config.BearerToken = f.hub.Token(t, hubNamespace, "lintel-hub")
	ctx, client, dryRun := t.Context(), kubernetes.NewForConfigOrDie(config), []string{metav1.DryRunAll}
	checkForbidden(t, map[string]error{
		"list Secrets":               errorOf(client.CoreV1().Secrets("").List(ctx, metav1.ListOptions{})),
		"delete another's namespace": client.CoreV1().Namespaces().Delete(ctx, "kube-node-lease", metav1.DeleteOptions{DryRun: dryRun}),
		"delete another's binding":   client.RbacV1().ClusterRoleBindings().Delete(ctx, "system:discovery", metav1.DeleteOptions{DryRun: dryRun}),
		"make an account elsewhere": errorOf(client.CoreV1().ServiceAccounts("default").Create(ctx,
			&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "lintel-site"}}, metav1.CreateOptions{DryRun: dryRun})),
		"bind a role that it lacks": errorOf(client.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: "lintel-site-x-00000000"},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"},
		}, metav1.CreateOptions{DryRun: dryRun})),
	})
}

func (f *fleet) testLogs(t *testing.T) {
	// A JWT begins with eyJ, and PEM in base64 with LS0t.
	leaks := []string{"PRIVATE KEY", "eyJhbGci", "LS0tLS1CRUdJT", "panic"}
	denials := []string{"cannot list", "cannot watch", "cannot get", "cannot create", "cannot update", "cannot patch", "cannot delete", "may write only"}
	for _, w := range []*workload{f.hub.controller, f.a.agent, f.b.agent} {
		for line := range strings.Lines(w.log()) {
			unwanted := leaks
			if w == f.hub.controller && !f.hub.wasStarting(line) {
				unwanted = slices.Concat(leaks, denials)
			}
			for _, text := range unwanted {
				if strings.Contains(line, text) {
					t.Fatalf("The log of the %s has %q in: %.500s", w.component, text, line)
				}
			}
		}
	}
}

// wasStarting reports whether a line is from the restart of the API server, or from a request that began in it.
func (h *hub) wasStarting(line string) bool {
	var entry struct {
		Time time.Time `json:"ts"`
	}
	return json.Unmarshal([]byte(line), &entry) == nil && entry.Time.After(h.starting) && entry.Time.Before(h.started.Add(5*time.Second))
}
