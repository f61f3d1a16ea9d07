//go:build linux && suite

package fleet

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/test/await"
)

const (
	tillURL  = "http://till.test/"
	stockURL = "http://stock.test/"
)

// counter is a Bundle that one site runs. Between tests it has at least the routes till and stock.
type counter struct{ *site }

func (f *fleet) testAutonomy(t *testing.T) {
	c := counter{f.b}
	c.settle(t)
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"it refuses what it does not allow", c.testRefusals},
		{"it prunes", c.testPruning},
		{"it rolls back alone", c.testRollbackWhileCutOff},
		{"it undoes a change that cuts it off", c.testChangeThatCutsOff},
		{"it redoes what a kill has aborted", c.testKilledAgent},
		{"it needs no hub", c.testHubOutage},
		{"an emptied hub takes nothing away", c.testEmptiedHub},
	} {
		if !t.Run(step.name, step.run) {
			t.FailNow()
		}
	}

	c.hub.MustKubectl(t, "delete", "bundle/counter")
	c.awaitStatus(t, tillURL, http.StatusNotFound)
	await.Until(t, "the local copy to go", func() error {
		_, err := c.Client.CoreV1().Secrets("lintel-bundles").Get(t.Context(), "counter", metav1.GetOptions{})
		return expect(apierrors.IsNotFound(err), "reading it gives %v", err)
	})
}

func counterRoute(name, service string) string {
	return fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {namespace: shop, name: %[1]s}, spec: {ingressClassName: nginx,
      rules: [{host: %[1]s.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: %s, port: {number: 80}}}}]}}]}}`, name, service)
}

// send returns the number of the revision that it makes.
func (c counter) send(t *testing.T, soak time.Duration, manifests ...string) (revision int64) {
	t.Helper()
	c.hub.Apply(t, fmt.Sprintf(`
apiVersion: fleet.lintel.dev/v1alpha1
kind: Bundle
metadata: {name: counter}
spec:
  siteSelector: {matchLabels: {name: %s}}
  values: {sent: "%d"}
  rollout: {soak: %s, minRequests: 10, withoutProof: Proceed}
  manifests:
    - %s
`, c.name, time.Now().UnixNano(), soak, strings.Join(manifests, "\n    - ")))
	await.Until(t, "the hub to make a revision", func() error {
		bundle, err := c.hub.fleet.FleetV1alpha1().Bundles().Get(t.Context(), "counter", metav1.GetOptions{})
		if err != nil {
			return err
		}
		revision = bundle.Status.Revision
		return expect(bundle.Status.ObservedGeneration == bundle.Generation, "the status is %+v", bundle.Status)
	})
	return revision
}

func (c counter) settle(t *testing.T) {
	t.Helper()
	c.send(t, 0, counterRoute("till", "web"), counterRoute("stock", "web"))
	c.awaitRollout(t, v1alpha1.RolloutComplete)
	// Served means served, so there is nothing to wait for.
	for _, url := range []string{tillURL, stockURL} {
		if err := c.front.Expect(t.Context(), url, http.StatusOK); err != nil {
			t.Fatal(err)
		}
	}
}

// awaitRollout returns the Bundle's status as text.
func (c counter) awaitRollout(t *testing.T, phase v1alpha1.RolloutPhase) (status string) {
	t.Helper()
	await.Until(t, "the rollout to be "+string(phase), func() error {
		bundle, err := c.hub.fleet.FleetV1alpha1().Bundles().Get(t.Context(), "counter", metav1.GetOptions{})
		if err != nil {
			return err
		}
		status = fmt.Sprintf("%+v", bundle.Status)
		return expect(bundle.Status.Phase == phase, "the status is %s", status)
	})
	return status
}

func (c counter) awaitPhase(t *testing.T, revision int64, phase v1alpha1.AssignmentPhase) (status v1alpha1.AssignmentStatus) {
	t.Helper()
	assignments := c.hub.fleet.FleetV1alpha1().Assignments(c.hub.site(t, c.name).HubNamespace())
	await.Until(t, "the Assignment to be "+string(phase), func() error {
		assignment, err := assignments.Get(t.Context(), "counter", metav1.GetOptions{})
		if err != nil {
			return err
		}
		status = assignment.Status
		return expect(status.ID == assignment.Spec.ID && status.Revision == revision && status.Phase == phase, "its status is %+v", status)
	})
	return status
}

func (c counter) awaitStatus(t *testing.T, url string, status int) {
	t.Helper()
	await.Until(t, url, func() error { return c.front.Expect(t.Context(), url, status) })
}

func (c counter) awaitEvent(t *testing.T, reason string) {
	t.Helper()
	await.Until(t, "the event "+reason, func() error {
		events, err := c.Client.CoreV1().Events("lintel-bundles").List(t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=counter,reason=" + reason})
		if err != nil {
			return err
		}
		return expect(len(events.Items) > 0, "there is none")
	})
}

// visit sends requests, whatever their answers, until the test ends or five minutes have passed.
func (c counter) visit(t *testing.T, url string) {
	ctx, stop := context.WithTimeout(t.Context(), 5*time.Minute)
	var client sync.WaitGroup
	client.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(25 * time.Millisecond) {
			_, _ = c.front.Get(ctx, url, nil)
		}
	})
	t.Cleanup(func() {
		stop()
		client.Wait()
	})
}

func (c counter) expectRepair(t *testing.T) {
	t.Helper()
	c.MustKubectl(t, "delete", "--namespace=shop", "ingress/stock")
	await.Until(t, "the Ingress to return", func() error {
		_, err := c.Client.NetworkingV1().Ingresses("shop").Get(t.Context(), "stock", metav1.GetOptions{})
		return err
	})
	c.awaitStatus(t, stockURL, http.StatusOK)
}

func (c counter) testRefusals(t *testing.T) {
	c.front.UnderLoad(t, []string{tillURL}, func() {
		c.send(t, 0, counterRoute("till", "broken"),
			`{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: intruder}}`,
			`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: intruder}}`,
			`{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: web}, spec: {ports: [{port: 80}]}}`)
		status := c.awaitRollout(t, v1alpha1.RolloutRolledBack)
		for _, want := range []string{"add ServiceAccount to its agent's --allow-kinds", "add kube-system to its agent's --allow-namespaces", "Service shop/web: it exists already"} {
			if !strings.Contains(status, want) {
				t.Errorf("%q is missing from the status: %s", want, status)
			}
		}
	})
	if output, err := c.Kubectl("", "get", "--namespace=kube-system", "configmap/intruder"); err == nil {
		t.Errorf("The ConfigMap was made:\n%s", output)
	}
}

func (c counter) testPruning(t *testing.T) {
	c.send(t, 0, counterRoute("till", "web"))
	c.awaitRollout(t, v1alpha1.RolloutComplete)
	if err := c.front.Expect(t.Context(), stockURL, http.StatusNotFound); err != nil {
		t.Error(err)
	}
	c.MustKubectl(t, "get", "--namespace=shop", "ingress/till", "service/web")
	c.settle(t)
}

// The requests for the dropped host begin only once the line is cut, so the hub has no part in what follows.
func (c counter) testRollbackWhileCutOff(t *testing.T) {
	c.front.UnderLoad(t, []string{stockURL}, func() { c.awaitCounted(t, "stock.test", 100) })
	c.awaitPhase(t, c.send(t, time.Hour, counterRoute("till", "web")), v1alpha1.AssignmentSoaking)
	c.cutOff()
	defer c.reconnect()
	c.awaitStatus(t, stockURL, http.StatusNotFound)
	c.visit(t, stockURL)
	c.awaitStatus(t, stockURL, http.StatusOK)
	c.awaitEvent(t, "ErrorsRose")
	c.agent.awaitPage(t, "/metrics", `reason="ErrorsRose"`)

	// The hub still asks for the bad revision when it is back in reach.
	c.front.UnderLoad(t, []string{stockURL}, func() {
		c.reconnect()
		if status := c.awaitRollout(t, v1alpha1.RolloutRolledBack); !strings.Contains(status, "stock.test had") {
			t.Errorf("The status does not name the host: %s", status)
		}
	})
}

// The ConfigMap stands for a NetworkPolicy. It causes no errors, so only the loss of the hub shows that it is bad.
func (c counter) testChangeThatCutsOff(t *testing.T) {
	c.firewall.Store(new(func() bool {
		_, err := c.Client.CoreV1().ConfigMaps("shop").Get(t.Context(), "firewall", metav1.GetOptions{})
		return err == nil
	}))
	defer c.firewall.Store(nil)
	c.front.UnderLoad(t, []string{tillURL}, func() {
		c.send(t, 0, counterRoute("till", "web"), counterRoute("stock", "web"), `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: firewall}}`)
		if status := c.awaitRollout(t, v1alpha1.RolloutRolledBack); !strings.Contains(status, "answered once it was undone") {
			t.Errorf("The status does not say why: %s", status)
		}
	})
	c.awaitEvent(t, "CutOff")
}

// awaitCounted waits until the site's controller has published a number of requests for a host.
func (c counter) awaitCounted(t *testing.T, host string, requests int) {
	t.Helper()
	await.Until(t, "the counts of "+host, func() error {
		configMap, err := c.Client.CoreV1().ConfigMaps(siteNamespace).Get(t.Context(), "lintel-status", metav1.GetOptions{})
		if err != nil {
			return err
		}
		var counted int
		_, rest, _ := strings.Cut(configMap.Data["status.json"], fmt.Sprintf(`{"name":%q,"requests":`, host))
		_, _ = fmt.Sscanf(rest, "%d", &counted)
		return expect(counted >= requests, "there are %d", counted)
	})
}

func (c counter) testKilledAgent(t *testing.T) {
	const aisleURL = "http://aisle.test/"
	manifests := []string{counterRoute("till", "web"), counterRoute("stock", "web"), counterRoute("aisle", "web")}
	revision := c.send(t, time.Hour, manifests...)
	c.awaitPhase(t, revision, v1alpha1.AssignmentSoaking)
	c.front.UnderLoad(t, []string{tillURL, aisleURL}, func() {
		c.agent.kill(t)
		c.awaitEvent(t, "Aborted")
		c.hub.MustKubectl(t, "patch", "bundle/counter", "--type=merge", `--patch={"spec": {"rollout": {"soak": "3s"}}}`)
		await.Until(t, "the traffic of the new host", func() error {
			traffic := c.awaitPhase(t, revision, v1alpha1.AssignmentServing).Traffic
			return expect(traffic != nil && len(traffic.Hosts) == 1 && traffic.After.Requests > 0 && traffic.After.NotFound == 0, "it is %+v", traffic)
		})
		c.awaitRollout(t, v1alpha1.RolloutComplete)
	})
}

func (c counter) testHubOutage(t *testing.T) {
	c.front.UnderLoad(t, []string{tillURL}, func() {
		c.hub.StopAPIServer(t)
		c.agent.kill(t)
		c.expectRepair(t)
		c.MustKubectl(t, "patch", "--namespace=shop", "ingress/stock", "--type=json",
			`--patch=[{"op": "replace", "path": "/spec/rules/0/host", "value": "drifted.test"}]`)
		c.MustKubectl(t, "wait", "--namespace=shop", "ingress/stock", "--for=jsonpath={.spec.rules[0].host}=stock.test", "--timeout=2m")
		c.hub.starting = time.Now()
		c.hub.StartAPIServer(t)
		c.hub.awaitReady(t)
		c.hub.started = time.Now()
	})
}

func (c counter) testEmptiedHub(t *testing.T) {
	c.front.UnderLoad(t, []string{tillURL}, func() {
		c.hub.MustKubectl(t, "delete", "site/"+c.name)
		c.hub.MustKubectl(t, "delete", "bundle/counter")
		c.Apply(t, c.token(t, "--label=name="+c.name))
		c.awaitJoined(t)
		c.expectRepair(t)
		c.settle(t)
	})
}
