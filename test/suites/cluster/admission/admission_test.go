//go:build linux && suite

// Package admission tests cmd/webhook behind a real API server, with the rights that config/ gives it.
package admission

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/cluster"
	"lintel.dev/lintel/test/program"
)

func TestMain(m *testing.M) { cluster.Main(m) }

const (
	inSystem  = "--namespace=lintel-system"
	badRanges = "nginx.ingress.kubernetes.io/whitelist-source-range: 10.0.0.0/33"
)

func ingress(name, class, host, annotations string) string {
	return fmt.Sprintf(`
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: default, name: %s, annotations: {%s}}
spec:
  ingressClassName: %s
  tls: [{hosts: [%[4]s], secretName: unknown}]
  rules:
    - host: %[4]s
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: kubernetes, port: {number: 443}}}}]}
`, name, annotations, class, host)
}

// startWebhook runs the program as the only endpoint of its Service.
func startWebhook(t *testing.T, c *cluster.Cluster) {
	c.Apply(t, cluster.Shipped(t, "100-namespace", "300-ingressclass", "300-routepolicy", "400-config-ingress", "600-webhook-roles", "601-webhook"))
	c.MustKubectl(t, inSystem, "patch", "service", "lintel-webhook", `--patch={"spec": {"selector": null}}`)
	c.Apply(t, fmt.Sprintf(`
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {namespace: lintel-system, name: webhook, labels: {kubernetes.io/service-name: lintel-webhook}}
addressType: IPv4
ports: [{name: https, port: 8443}]
endpoints: [{addresses: [%s]}]
`, c.NewAddress()))

	webhook := program.Start(t, exec.Command(program.Build(t, "./cmd/webhook"),
		"--kubeconfig", c.KubeconfigFor(t, "lintel-system", "lintel-webhook"), "--configmap=lintel-system/config-ingress"))
	t.Cleanup(func() {
		if log := webhook.Log.String(); strings.Contains(log, "is forbidden") {
			t.Error("The webhook asked for more than it may")
		}
	})
}

func TestAdmission(t *testing.T) {
	c := cluster.Start(t)
	c.Apply(t, ingress("inherited", "nginx", "inherited.example", badRanges))
	c.Apply(t, ingress("first", "nginx", "shared.example", ""))
	startWebhook(t, c)

	// expect tries a write without storing it, until the answer is as wanted and has all the texts, or no warning if there are none.
	expect := func(t *testing.T, manifest string, admitted bool, texts ...string) {
		t.Helper()
		await.Until(t, fmt.Sprintf("admitted = %v, with %q", admitted, texts), func() error {
			output, err := c.Kubectl(manifest, "apply", "--dry-run=server", "--filename=-")
			matches := (err == nil) == admitted && (len(texts) > 0 || !strings.Contains(output, "Warning"))
			for _, text := range texts {
				matches = matches && strings.Contains(output, text)
			}
			if !matches {
				return fmt.Errorf("kubectl said: %s", output)
			}
			return nil
		})
	}
	bad := ingress("bad", "nginx", "bad.example", badRanges)
	expect(t, bad, false, "whitelist-source-range", "10.0.0.0/33")

	t.Run("a Secret that it cannot see is no cause to warn", func(t *testing.T) {
		expect(t, ingress("good", "nginx", "good.example", ""), true)
	})
	t.Run("a conflict names the other Ingress", func(t *testing.T) {
		expect(t, ingress("second", "nginx", "shared.example", ""), false, "default/first")
	})
	t.Run("another class is not judged", func(t *testing.T) {
		expect(t, ingress("foreign", "other", "shared.example", badRanges), true)
	})
	t.Run("a missing ConfigMap warns until it exists", func(t *testing.T) {
		manifest := ingress("headers", "nginx", "headers.example", "nginx.ingress.kubernetes.io/custom-headers: default/extra")
		expect(t, manifest, true, "Warning", "default/extra")
		c.MustKubectl(t, "create", "configmap", "extra")
		expect(t, manifest, true)
	})
	t.Run("an old error blocks neither an update nor a delete", func(t *testing.T) {
		expect(t, ingress("inherited", "nginx", "renamed.example", badRanges), true, "Warning", "whitelist-source-range")
		c.MustKubectl(t, "delete", "ingress", "inherited")
	})
	t.Run("it follows the controller's ConfigMap", func(t *testing.T) {
		odd := strings.Replace(ingress("odd", "nginx", "odd.example", ""), "path: /,", "path: /~user,", 1)
		expect(t, odd, false, "ImplementationSpecific")
		c.MustKubectl(t, inSystem, "patch", "configmap", "config-ingress", `--patch={"data": {"strict-validate-path-type": "false"}}`)
		expect(t, odd, true)
	})
	t.Run("bad settings are refused", func(t *testing.T) {
		for name, key := range map[string]string{
			"config-logging": "loglevel.proxy", "config-observability": "runtime-profiling",
			"config-leader-election": "lease-duration", "config-ingress": "whitelist-source-range",
		} {
			expect(t, fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {namespace: lintel-system, name: %s}\ndata: {%s: nonsense}", name, key),
				false, key, "nonsense")
		}
	})
	t.Run("a RoutePolicy gets its defaults, or is refused", func(t *testing.T) {
		const policy = `
apiVersion: edge.lintel.dev/v1alpha1
kind: RoutePolicy
metadata: {namespace: default, name: guard}
spec:
  targetRefs: [{group: networking.k8s.io, kind: Ingress, name: first}]
  `
		expect(t, policy+"ipRules: {allow: [10.0.0.0/33]}", false, "denied the request", "spec.ipRules.allow[0]")
		await.Until(t, "the default of the key's header", func() error {
			output, err := c.Kubectl(policy+"apiKey: {secretRef: {name: keys}}", "create", "--dry-run=server", "--filename=-", "--output=yaml")
			if err != nil || !strings.Contains(output, "header: X-API-Key") {
				return fmt.Errorf("kubectl said: %s", output)
			}
			return nil
		})
	})
	t.Run("it reads no more than 3 MiB of a request", func(t *testing.T) {
		client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, ForceAttemptHTTP2: true}}
		defer client.CloseIdleConnections()
		review := `{"request": {"name": "` + strings.Repeat("a", 3<<20) + `"}}`
		response, err := client.Post("https://127.0.0.1:8443/validate", "application/json", strings.NewReader(review))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if answer, _ := io.ReadAll(response.Body); !strings.Contains(string(answer), "too large") {
			t.Errorf("Got %s: %.200s", response.Status, answer)
		}
	})
	t.Run("it replaces a certificate that was lost", func(t *testing.T) {
		bundle := func() string {
			return c.MustKubectl(t, "get", "validatingwebhookconfigurations", "--output=jsonpath={.items[0].webhooks[0].clientConfig.caBundle}")
		}
		before := bundle()
		c.MustKubectl(t, inSystem, "patch", "secret", "lintel-webhook-certs", `--patch={"data": null}`)
		await.Until(t, "a new bundle", func() error {
			if bundle() == before {
				return fmt.Errorf("still %.20s", before)
			}
			return nil
		})
		expect(t, bad, false, "whitelist-source-range")
	})
}
