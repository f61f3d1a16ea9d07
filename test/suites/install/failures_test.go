//go:build linux && suite

package install

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"lintel.dev/lintel/test/await"
)

const apiServerOutage = 30 * time.Second

func (i *installation) testBackendRolled(t *testing.T) {
	old := strings.Fields(i.MustKubectl(t, inShop, "get", "pods", "--output=name"))
	i.underLoad(t, func() {
		i.MustKubectl(t, inShop, "rollout", "restart", "deployment/web")
		i.MustKubectl(t, append([]string{inShop, "wait", "--for=delete", "--timeout=3m"}, old...)...)
	})
}

func (i *installation) testCertificateReplaced(t *testing.T) {
	i.undisturbed(t, func() {
		certificate := i.newCertificate(t)
		i.Apply(t, certificate.Secret("shop", "shop-tls"))
		for _, pod := range i.pods(t, proxy) {
			await.Until(t, pod.Name+" to serve the new certificate", func() error {
				answer, err := i.at(pod.Status.PodIP).Get(t.Context(), secureURL, nil)
				if err == nil && !answer.Certificate.Equal(certificate.Certificate) {
					return errors.New("it serves the old one")
				}
				return err
			})
		}
	})
}

// testLeaderKilled kills the writer of status and the proxies' source. They hold
// different Leases, and are mostly but not always the same pod.
func (i *installation) testLeaderKilled(t *testing.T) {
	leaders := slices.Compact([]string{i.leaseHolder(t, "ingress"), i.leaseHolder(t, "stream")})
	i.undisturbed(t, func() {
		for n, leader := range leaders {
			// With no grace, the node sends SIGKILL, and the Lease is not released.
			i.MustKubectl(t, inSystem, "delete", "pod", leader, "--grace-period=0", "--force")
			// Traffic does not wait for a leader. The address does.
			name := fmt.Sprint("leaderless-", n)
			i.Apply(t, ingress("shop", name, ""))
			i.awaitEverywhere(t, "http://"+name+".test/", http.StatusOK)
			i.awaitAddress(t, "shop", name)
			i.awaitRollout(t, controller)
		}
	})
}

// leaseHolder returns the name of the pod that leads one of the controller's queues.
func (i *installation) leaseHolder(t *testing.T, queue string) string {
	name := "controller.ingress-controller-leader." + queue + ".00-of-01"
	lease, err := i.Client.CoordinationV1().Leases(system).Get(t.Context(), name, metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	pod, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
	return pod
}

func (i *installation) testProxiesRolled(t *testing.T) {
	old := i.pods(t, proxy)
	i.underLoad(t, func() {
		i.MustKubectl(t, inSystem, "rollout", "restart", "deployment/"+proxy.name())
		i.awaitRollout(t, proxy)
	})
	for _, pod := range i.pods(t, proxy) {
		if slices.ContainsFunc(old, func(o *corev1.Pod) bool { return o.UID == pod.UID }) {
			t.Errorf("%s was not replaced", pod.Name)
		}
	}
}

// testControllersKilled leaves the installation with no controller, for the next steps.
func (i *installation) testControllersKilled(t *testing.T) {
	i.undisturbed(t, func() {
		for _, pod := range i.pods(t, controller) {
			i.node.Crash(t, pod)
		}
		i.scale(t, controller, 0)
		for _, pod := range i.pods(t, proxy) {
			i.awaitPage(t, pod, healthPort, "/metrics", "\nlintel_proxy_controllers 0\n")
			i.awaitPage(t, pod, healthPort, "/readyz")
		}
	})
}

func (i *installation) scale(t *testing.T, c component, replicas int) {
	t.Helper()
	i.MustKubectl(t, inSystem, "scale", "deployment/"+c.name(), "--replicas="+strconv.Itoa(replicas))
	i.awaitRollout(t, c)
}

func (i *installation) savedConfiguration(t *testing.T, pod *corev1.Pod) string {
	return filepath.Join(i.node.VolumePath(t, pod, "state"), "private", "configuration")
}

func (i *installation) testRestartFromDisk(t *testing.T) {
	pod := i.pods(t, proxy)[0]
	i.node.Crash(t, pod)
	i.awaitLog(t, pod, "Serving the saved configuration")
	i.awaitPage(t, pod, healthPort, "/readyz")
	for _, url := range []string{plainURL, secureURL, "http://leaderless-0.test/"} {
		if err := i.at(pod.Status.PodIP).Expect(t.Context(), url, http.StatusOK); err != nil {
			t.Error(err)
		}
	}
	i.MustKubectl(t, inSystem, "wait", "pod/"+pod.Name, "--timeout=2m", "--for=condition=Ready")
}

func (i *installation) testCorruptFile(t *testing.T) {
	pod := i.pods(t, proxy)[1]
	saved := i.savedConfiguration(t, pod)
	content, err := os.ReadFile(saved)
	if err != nil {
		t.Fatal(err)
	}
	content[len(content)/2] ^= 1
	if err := os.WriteFile(saved, content, 0); err != nil {
		t.Fatal(err)
	}
	i.node.Crash(t, pod)
	i.awaitLog(t, pod, "the saved configuration is corrupt")
	i.awaitPage(t, pod, healthPort, "/healthz")

	// The other proxy takes all traffic, and this one stays as it is.
	i.awaitReadyProxies(t, 1)
	i.underLoad(t, func() {})
	if page, err := i.look(t, pod, healthPort, "/readyz"); err == nil {
		t.Errorf("The proxy is ready: %s", page)
	} else if err := contains(page, "corrupt"); err != nil {
		t.Error(err)
	}
}

func (i *installation) awaitReadyProxies(t *testing.T, count int) {
	t.Helper()
	await.Until(t, fmt.Sprint(count, " proxies to be ready"), func() error {
		conditions := i.MustKubectl(t, inSystem, "get", "endpointslices", "--selector=kubernetes.io/service-name="+proxy.name(),
			"--output=jsonpath={.items[*].endpoints[*].conditions.ready}")
		if strings.Count(conditions, "true") != count {
			return fmt.Errorf("their endpoints' readiness is: %s", conditions)
		}
		return nil
	})
}

// testControllersReturn also replaces the stream's authority with no overlap,
// as an operator would after its key has leaked.
func (i *installation) testControllersReturn(t *testing.T) {
	const secret = "lintel-stream-certs"
	i.rememberKeys(t, secret)
	bundle := func() string {
		return i.MustKubectl(t, inSystem, "get", "configmap/lintel-stream-ca", "--output=jsonpath={.data}")
	}
	before := bundle()
	i.underLoad(t, func() {
		i.MustKubectl(t, inSystem, "patch", "secret", secret, `--patch={"data": null}`)
		i.scale(t, controller, 2)
		i.awaitReadyProxies(t, 2)
		i.publish(t, "returned")
	})
	if bundle() == before {
		t.Error("The stream's authority was not replaced")
	}
	i.rememberKeys(t, secret)
}

func (i *installation) testAPIServerDown(t *testing.T) {
	spare := i.startSpareProxy(t, "spare", func(*corev1.PodSpec) {})
	i.awaitPage(t, spare, healthPort, "/metrics", "\nlintel_proxy_controllers 2\n")
	await.Until(t, "the spare proxy to save", func() error { return os.Remove(i.savedConfiguration(t, spare)) })

	i.undisturbed(t, func() {
		i.StopAPIServer(t)
		outage := time.After(apiServerOutage)
		// Tokens are checked with no API server, so a proxy that has lost all can still be configured.
		i.node.Crash(t, spare)
		await.Until(t, "the spare proxy's second snapshot", func() error {
			if strings.Count(i.logOf(spare), "Applied a snapshot") < 2 {
				return errors.New("it has had one")
			}
			return i.at(spare.Status.PodIP).Expect(t.Context(), secureURL, http.StatusOK)
		})
		<-outage
		i.StartAPIServer(t)
		i.publish(t, "after-outage")
	})
}
