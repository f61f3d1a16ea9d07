//go:build linux && suite

package install

import (
	"bytes"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/test/await"
)

// can asks the API server whether a component may do something, given in the words of `kubectl auth can-i`.
func (i *installation) can(t *testing.T, c component, action string) bool {
	t.Helper()
	out, _ := i.Kubectl("", append([]string{"auth", "can-i", "--as=system:serviceaccount:" + system + ":" + c.name()}, strings.Fields(action)...)...)
	yes, no := strings.HasSuffix(out, "yes\n"), strings.HasSuffix(out, "no\n")
	if !yes && !no {
		t.Fatalf("kubectl auth can-i %s: %s", action, out)
	}
	return yes
}

func (i *installation) testLeastPrivilege(t *testing.T) {
	for _, c := range []struct {
		who     component
		action  string
		allowed bool
	}{
		{controller, "get secret/shop-tls " + inShop, true},
		{controller, "update secret/shop-tls " + inShop, false},
		{controller, "update ingress/shop " + inShop, false},
		{controller, "create secrets " + inSystem, false},
		{controller, "create deployments " + inShop, false},
		{controller, "update configmap/config-flags " + inSystem, false},
		{webhook, "get secret/lintel-webhook-certs " + inSystem, true},
		{webhook, "get secret/lintel-stream-certs " + inSystem, false},
		{webhook, "list secrets " + inSystem, false},
		{webhook, "get secret/shop-tls " + inShop, false},
		{webhook, "update validatingwebhookconfiguration/another", false},
	} {
		if got := i.can(t, c.who, c.action); got != c.allowed {
			t.Errorf("May the %s %s? Got %v", c.who, c.action, got)
		}
	}

	rights := func(account string) string {
		return i.MustKubectl(t, inSystem, "auth", "can-i", "--list", "--as=system:serviceaccount:"+system+":"+account)
	}
	if got, want := rights(proxy.name()), rights("nobody"); got != want {
		t.Errorf("The proxy's account has:\n%s\nAn account with no role has:\n%s", got, want)
	}
	for _, c := range []component{controller, proxy, webhook} {
		for _, pod := range i.pods(t, c) {
			hasAPIToken := slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return strings.HasPrefix(v.Name, "kube-api-access") })
			if pod.Spec.ServiceAccountName != c.name() || hasAPIToken == (c == proxy) {
				t.Errorf("%s runs as %s, with a token for the API server: %v", pod.Name, pod.Spec.ServiceAccountName, hasAPIToken)
			}
		}
	}
}

// startSpareProxy runs a changed copy of the proxies' pod, which the load balancer does not select.
func (i *installation) startSpareProxy(t *testing.T, name string, change func(*corev1.PodSpec)) *corev1.Pod {
	t.Helper()
	deployment, err := i.Client.AppsV1().Deployments(system).Get(t.Context(), proxy.name(), metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: deployment.Spec.Template.Spec}
	change(&pod.Spec)
	pods := i.Client.CoreV1().Pods(system)
	if _, err := pods.Create(t.Context(), pod, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { i.MustKubectl(t, inSystem, "delete", "pod", name, "--grace-period=0", "--force") })
	await.Until(t, "pod "+name+" to run", func() error {
		if pod, err = pods.Get(t.Context(), name, metav1.GetOptions{}); err == nil && pod.Status.Phase != corev1.PodRunning {
			return errors.New("it is " + string(pod.Status.Phase))
		}
		return err
	})
	return pod
}

func (i *installation) testStreamRefusals(t *testing.T) {
	token := func(spec *corev1.PodSpec) *corev1.VolumeProjection { return &spec.Volumes[0].Projected.Sources[1] }
	for _, c := range []struct {
		name, reason, message string
		change                func(*corev1.PodSpec)
	}{
		{"no-token", "no_token", "no token was shown", func(spec *corev1.PodSpec) {
			emptyFile := corev1.DownwardAPIVolumeFile{Path: "token", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['unset']"}}
			*token(spec) = corev1.VolumeProjection{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{emptyFile}}}
		}},
		{"wrong-audience", "audience", "the token's audience is", func(spec *corev1.PodSpec) {
			token(spec).ServiceAccountToken.Audience = "another.test"
		}},
		{"another-account", "service_account", "is not a proxy's ServiceAccount", func(spec *corev1.PodSpec) {
			spec.ServiceAccountName = webhook.name()
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			pod := i.startSpareProxy(t, c.name, c.change)
			i.awaitLog(t, pod, c.message)
			for _, replica := range i.pods(t, controller) {
				i.awaitPage(t, replica, healthPort, "/metrics", "lintel_delivery_refused_streams_total{", `reason="`+c.reason+`"`)
			}
			i.awaitPage(t, pod, healthPort, "/metrics", "\nlintel_proxy_resources 0\n")
			if page, err := i.look(t, pod, healthPort, "/readyz"); err == nil {
				t.Errorf("The refused proxy is ready: %s", page)
			}
		})
	}
	t.Run("unchanged", func(t *testing.T) {
		pod := i.startSpareProxy(t, "unchanged", func(*corev1.PodSpec) {})
		await.Until(t, "the copy to serve", func() error { return i.at(pod.Status.PodIP).Expect(t.Context(), plainURL, http.StatusOK) })
	})
}

// rememberKeys notes the private keys in one of the installation's own Secrets.
func (i *installation) rememberKeys(t *testing.T, name string) {
	t.Helper()
	secret, err := i.Client.CoreV1().Secrets(system).Get(t.Context(), name, metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	known := len(i.keys)
	for _, value := range secret.Data {
		for block, rest := pem.Decode(value); block != nil; block, rest = pem.Decode(rest) {
			if strings.HasSuffix(block.Type, "PRIVATE KEY") {
				i.keys = append(i.keys, pem.EncodeToMemory(block))
			}
		}
	}
	if len(i.keys) == known {
		t.Fatalf("Secret %s holds no key", name)
	}
}

// traces returns texts of which one must appear wherever a key does, as PEM or as PEM in base64.
func (i *installation) traces() []string {
	traces := []string{"PRIVATE KEY"}
	for _, key := range i.keys {
		// The first line of the body is much the same in all keys; the second is not.
		line := bytes.Split(key, []byte("\n"))[2]
		traces = append(traces, string(line))
		// In base64, a text reads in one of three ways, depending on its offset.
		for offset := range 3 {
			traces = append(traces, base64.StdEncoding.EncodeToString(line[offset:offset+30]))
		}
	}
	return traces
}

func (i *installation) testNoKeyLeaks(t *testing.T) {
	saved, err := os.ReadFile(i.savedConfiguration(t, i.pods(t, proxy)[0]))
	if err != nil {
		t.Fatal(err)
	}
	traces := i.traces()
	if !slices.ContainsFunc(traces, func(trace string) bool { return bytes.Contains(saved, []byte(trace)) }) {
		t.Fatal("The search is blind: it finds no key even in the proxy's private file")
	}

	texts := i.node.AllLogs()
	texts["events and ConfigMaps"] = i.MustKubectl(t, "get", "events,configmaps", "--all-namespaces", "--output=json")
	for _, pod := range i.pods(t, controller, proxy) {
		i.awaitPage(t, pod, diagnosticsPort, "/debug/config/current", "secure.shop.test", "shop-tls")
		for _, page := range [][2]string{
			{diagnosticsPort, "/debug/config/current"}, {diagnosticsPort, "/debug/config/rejected"}, {healthPort, "/metrics"},
		} {
			if texts[page[1]+" of "+pod.Name], err = i.look(t, pod, page[0], page[1]); err != nil {
				t.Error(err)
			}
		}
	}
	// Every ServiceAccount token begins with the encoded start of this header.
	token := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"RS256",`))
	for source, text := range texts {
		for _, trace := range append(traces, token) {
			mustNotContain(t, source, text, trace)
		}
	}
}

// noneWasDenied returns a step that reads the components' logs for a right or a volume that config/ forgot.
// It must come before a step that causes denials: removing a Role, or restarting
// the API server, which refuses requests until it has read the roles again.
func (i *installation) noneWasDenied(components ...component) func(*testing.T) {
	return func(t *testing.T) {
		for container, log := range i.node.AllLogs() {
			if !slices.Contains(components, component(path.Base(container))) {
				continue
			}
			for _, denial := range []string{"is forbidden", "read-only file system", "permission denied"} {
				mustNotContain(t, "The log of "+container, log, denial)
			}
		}
	}
}

func (i *installation) testNoPanic(t *testing.T) {
	for container, log := range i.node.AllLogs() {
		mustNotContain(t, "The log of "+container, log, "panic")
	}
}
