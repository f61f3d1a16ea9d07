//go:build linux && suite

package install

import (
	"fmt"
	"net/http"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
	"lintel.dev/lintel/test/traffic"
)

const (
	shopManifests = "testdata/shop.yaml"
	plainURL      = "http://shop.test/"
	secureURL     = "https://secure.shop.test/"
)

// openShop deploys the application, and waits until every proxy serves it.
func (i *installation) openShop(t *testing.T) {
	t.Helper()
	i.MustKubectl(t, inSystem, "wait", "service/"+proxy.name(), "--timeout=2m", "--for=jsonpath={.status.loadBalancer.ingress}")
	i.address = i.MustKubectl(t, inSystem, "get", "service/"+proxy.name(), "--output=jsonpath={.status.loadBalancer.ingress[0].ip}")
	i.front = i.at(i.address)

	if err := i.setKeys("config-ingress", `"allow-snippet-annotations": "true", "annotations-risk-level": "Critical"`); err != nil {
		t.Fatal(err)
	}
	await.Until(t, "the webhook to allow the shop's WAF rules", func() error {
		return program.WithOutput(i.Kubectl("", "apply", "--filename="+shopManifests))
	})
	i.Apply(t, i.newCertificate(t).Secret("shop", "shop-tls"))
	i.MustKubectl(t, inShop, "rollout", "status", "--timeout=3m", "deployment/web")
	for _, name := range []string{"shop", "secure", "api", "guarded"} {
		i.awaitAddress(t, "shop", name)
	}
	i.awaitEverywhere(t, plainURL, http.StatusOK)
	i.awaitEverywhere(t, secureURL, http.StatusOK)
}

func (i *installation) newCertificate(t *testing.T) traffic.Certificate {
	certificate := i.authority.Issue(t, "secure.shop.test")
	i.keys = append(i.keys, certificate.KeyPEM)
	return certificate
}

// ingress returns an Ingress that sends the host NAME.test to the Service web. Its annotations are in YAML's flow style.
func ingress(namespace, name, annotations string) string {
	return fmt.Sprintf(`---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: %s, name: %s, annotations: {%s}}
spec:
  ingressClassName: nginx
  rules:
    - host: %[2]s.test
      http:
        paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}]
`, namespace, name, annotations)
}

// publish applies a new Ingress, and shows that every proxy serves it by the time it has its address.
func (i *installation) publish(t *testing.T, name string) {
	t.Helper()
	i.Apply(t, ingress("shop", name, ""))
	i.awaitAddress(t, "shop", name)
	for _, pod := range i.pods(t, proxy) {
		if err := i.at(pod.Status.PodIP).Expect(t.Context(), "http://"+name+".test/", http.StatusOK); err != nil {
			t.Errorf("The Ingress has its address, but at %s: %v", pod.Name, err)
		}
	}
}

func (i *installation) awaitAddress(t *testing.T, namespace, name string) {
	t.Helper()
	await.Until(t, "the address of Ingress "+name, func() error {
		object, err := i.Client.NetworkingV1().Ingresses(namespace).Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if got := object.Status.LoadBalancer.Ingress; len(got) != 1 || got[0].IP != i.address {
			return fmt.Errorf("it has %v, want %s", got, i.address)
		}
		return nil
	})
}

// awaitEverywhere waits until each proxy, and the load balancer, answers with the status.
func (i *installation) awaitEverywhere(t *testing.T, url string, status int) {
	t.Helper()
	for _, pod := range i.pods(t, proxy) {
		await.Until(t, pod.Name+" to answer", func() error { return i.at(pod.Status.PodIP).Expect(t.Context(), url, status) })
	}
	await.Until(t, "the load balancer to answer", func() error { return i.front.Expect(t.Context(), url, status) })
}

func (i *installation) underLoad(t *testing.T, event func()) {
	t.Helper()
	i.front.UnderLoad(t, []string{plainURL, secureURL}, event)
}

// undisturbed is underLoad for an event that must not cut a WebSocket either.
func (i *installation) undisturbed(t *testing.T, event func()) {
	t.Helper()
	socket := i.front.OpenSocket(t, "wss://secure.shop.test/")
	socket.Check(t)
	i.underLoad(t, event)
	socket.Check(t)
}
