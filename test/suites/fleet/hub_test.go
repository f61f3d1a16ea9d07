//go:build linux && suite

package fleet

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/client/fleet/clientset/versioned"
	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/cluster"
	"lintel.dev/lintel/test/node"
	"lintel.dev/lintel/test/program"
)

const (
	hubNamespace = "lintel-hub"
	// usualSigning is the default of Kubernetes' signer.
	usualSigning = 365 * 24 * time.Hour
)

type hub struct {
	*cluster.Cluster
	fleet       versioned.Interface
	controller  *workload
	signer      *program.Process
	cli         string
	recoveryURL string
	// From starting until started, the API server was coming back, and so refused everybody.
	starting, started time.Time
}

func startHub(t *testing.T) *hub {
	// Built first, since pods that wait for a compiler would be slow to explain.
	cli := program.Build(t, "./cmd/lintel")
	program.Build(t, "./cmd/hub")
	c := cluster.Start(t)
	h := &hub{
		Cluster:     c,
		fleet:       versioned.NewForConfigOrDie(c.Config),
		controller:  &workload{cluster: c, node: node.Start(t, c, node.Options{}), namespace: hubNamespace, component: "hub"},
		signer:      c.StartSigner(t, usualSigning),
		cli:         cli,
		recoveryURL: "http://" + c.SpareLoadBalancerAddress().String(),
	}
	install(t, c, map[string][]string{"hub": append([]string{"--recovery-url=" + h.recoveryURL}, hubFlags...)}, "hub/*")
	c.MustKubectl(t, "patch", "--namespace="+hubNamespace, "service/lintel-hub-recovery",
		fmt.Sprintf(`--patch={"spec": {"type": "LoadBalancer", "loadBalancerIP": %q}}`, c.SpareLoadBalancerAddress()))
	return h
}

// awaitReady waits until the API server can call the hub's webhooks.
func (h *hub) awaitReady(t *testing.T) {
	t.Helper()
	await.Until(t, "the hub's webhooks", func() error {
		site := &v1alpha1.Site{ObjectMeta: metav1.ObjectMeta{Name: "probe"}}
		_, err := h.fleet.FleetV1alpha1().Sites().Create(t.Context(), site, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	})
}

// signFor replaces the cluster's signer of certificates. With no lifetime, it leaves none.
func (h *hub) signFor(t *testing.T, lifetime time.Duration) {
	if h.signer.Kill(); lifetime > 0 {
		h.signer = h.StartSigner(t, lifetime)
	}
}

// tryLintel runs the command line as the hub's administrator. An error has what it printed on standard error.
func (h *hub) tryLintel(args ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.Command(h.cli, args...)
	cmd.Env, cmd.Stderr = h.Env(), &complaint
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("lintel %s: %w: %s", strings.Join(args, " "), err, complaint.String())
	}
	return string(output), err
}

func (h *hub) lintel(t *testing.T, args ...string) string {
	t.Helper()
	output, err := h.tryLintel(args...)
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return output
}

func (h *hub) site(t *testing.T, name string) *v1alpha1.Site {
	t.Helper()
	site, err := h.fleet.FleetV1alpha1().Sites().Get(t.Context(), name, metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return site
}

// awaitReason waits until a Site's condition Ready has a reason, such as Online or Silent.
func (h *hub) awaitReason(t *testing.T, name, reason string) (site *v1alpha1.Site) {
	t.Helper()
	await.Until(t, "site "+name+" to be "+reason, func() error {
		site = h.site(t, name)
		ready := meta.FindStatusCondition(site.Status.Conditions, v1alpha1.SiteReady)
		return expect(ready != nil && ready.Reason == reason, "its condition is %+v", ready)
	})
	return site
}
