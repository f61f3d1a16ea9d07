//go:build linux && suite

package cluster_test

import (
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// roles are all that a controller for the namespace shop is given. None is cluster-wide.
const roles = `---
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: lintel-system, name: lintel}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: lintel-system, name: lintel}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [services], verbs: [get]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: shop, name: lintel}
rules:
  - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses/status], verbs: [update]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
  - {apiGroups: [""], resources: [services, configmaps], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [tls], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
`

func TestScope(t *testing.T) {
	const byAnnotation = "kubernetes.io/ingress.class: nginx"
	s := newSite(t)
	backend := s.backend(t, "web")
	s.Apply(t, namespace("other", "edge: public")+service("shop", backend)+service("other", backend)+
		s.authority.Issue(t, "web.test").Secret("shop", "tls")+
		ingress{name: "web", secret: "tls", annotations: byAnnotation}.String()+
		ingress{namespace: "other", name: "other", annotations: byAnnotation}.String()+
		ingress{name: "foreign", annotations: "kubernetes.io/ingress.class: traefik"}.String()+
		ingress{name: "classy"}.String())

	t.Run("under namespace Roles alone", func(t *testing.T) {
		s.Apply(t, roles+s.authority.Issue(t, "denied.test").Secret("shop", "denied")+ingress{name: "denied", secret: "denied", annotations: byAnnotation}.String())
		for _, namespace := range []string{systemNamespace, "shop"} {
			s.MustKubectl(t, "create", "rolebinding", "lintel", "--namespace="+namespace, "--role=lintel", "--serviceaccount=lintel-system:lintel")
		}
		s.MustKubectl(t, "create", "service", "loadbalancer", "edge", "--namespace="+systemNamespace, "--tcp=80")
		r := s.serve(t, "--kubeconfig="+s.KubeconfigFor(t, systemNamespace, "lintel"), "--watch-namespace=shop", "--publish-service=lintel-system/edge")

		setStatus(t, s, systemNamespace, "service/edge", "192.0.2.1")
		s.awaitAddress(t, "web", "192.0.2.1")
		renew(t, s, r)
		s.awaitEvent(t, "denied", "may not read it")
		r.awaitStatus(t, "http://other.test/", 404)
		r.awaitStatus(t, "http://foreign.test/", 404)
		if addresses, _ := s.status(t, "foreign"); addresses != "" || len(s.events(t, "foreign")) > 0 {
			t.Errorf("Another class's Ingress has the address %q and the events %q", addresses, s.events(t, "foreign"))
		}
	})

	t.Run("namespaces by their labels", func(t *testing.T) {
		r := s.serve(t, "--watch-namespace-selector=edge=public")
		r.awaitStatus(t, "http://other.test/", 200)
		r.awaitStatus(t, "http://classy.test/", 404)
		s.Apply(t, namespace("shop", "edge: public")+namespace("other", "edge: private"))
		r.awaitStatus(t, "http://other.test/", 404)
		r.awaitStatus(t, "http://classy.test/", 200)

		s.MustKubectl(t, "delete", "ingressclass/nginx")
		r.awaitStatus(t, "http://classy.test/", 404)
	})

	t.Run("a namespace that does not exist", func(t *testing.T) {
		r := s.start(t, "--watch-namespace=shpo")
		r.awaitLog(t, `--watch-namespace: there is no namespace "shpo"`)
		<-r.Exited()
		if r.Stop() == nil {
			t.Error("The replica exited with status 0")
		}
	})

	t.Run("another API server than the kubeconfig's", func(t *testing.T) {
		config, err := clientcmd.LoadFromFile(s.Kubeconfig)
		if err != nil {
			t.Fatal(err)
		}
		kubeconfig, authority := filepath.Join(t.TempDir(), "kubeconfig"), filepath.Join(t.TempDir(), "ca.crt")
		if err := clientcmdapi.FlattenConfig(config); err != nil {
			t.Fatal(err)
		}
		for _, cluster := range config.Clusters {
			if err := os.WriteFile(authority, cluster.CertificateAuthorityData, 0o600); err != nil {
				t.Fatal(err)
			}
			cluster.Server, cluster.CertificateAuthorityData = "https://127.0.0.1:1", nil
		}
		if err := clientcmd.WriteToFile(*config, kubeconfig); err != nil {
			t.Fatal(err)
		}
		r := s.serve(t, "--kubeconfig="+kubeconfig, "--apiserver-host="+s.Config.Host, "--certificate-authority="+authority)
		r.awaitStatus(t, "http://other.test/", 200)
	})
}
