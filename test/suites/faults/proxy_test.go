//go:build linux && suite

package faults

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/test/echo"
	"lintel.dev/lintel/test/program"
	"lintel.dev/lintel/test/traffic"
)

const (
	// usualGrowth is how far a fault may raise the proxy's peak of resident memory.
	usualGrowth = 64 * mib
	// proxyCap is a hard limit. It counts what the runtime has mapped, touched or not.
	proxyCap = 512 * mib
)

// proxySlack is less than any fault would leak, since each is made many times over.
var proxySlack = level{goroutines: 4, descriptors: 3, heap: 4 * mib}

// values are the data of a ConfigMap, or annotations without their prefix.
type values = map[string]string

// route serves NAME.test.
type route struct {
	name        string
	backend     net.Addr
	annotations values
}

// setup is what a proxy starts with.
type setup struct {
	routes   []route
	settings values
	// manifests are further objects.
	manifests  string
	flags, env []string
	// descriptors is the proxy's limit on them.
	descriptors int
}

// proxy is `lintel serve`, with a route that no fault is aimed at.
type proxy struct {
	*process
	traffic.Proxy
}

const bystander = "bystander"

func startProxy(t *testing.T, s setup) *proxy {
	t.Helper()
	authority, plain, secure := traffic.NewAuthority(t), newPort(), newPort()
	settings := values{"upstream-keepalive-timeout": "1", "allow-snippet-annotations": "true", "annotations-risk-level": "Critical"}
	maps.Copy(settings, s.settings)
	manifests := []string{s.manifests, "\n", authority.Issue(t, bystander+".test").Secret("default", "tls"), document(t, configMap("default", "settings", settings))}
	args := []string{"serve", "--filename=-", "--http-port=" + plain, "--https-port=" + secure, "--configmap=default/settings", "--default-ssl-certificate=default/tls"}
	for _, r := range append(s.routes, route{name: bystander, backend: serveHTTP(t, echo.Handler(bystander))}) {
		manifests = append(manifests, document(t, ingress(r.name, r.name+".test", "/", r.name, r.annotations)))
		args = append(args, fmt.Sprintf("--backend=%s=%s", r.name, r.backend))
	}
	cmd := limited(cmp.Or(s.descriptors, 16*kib), proxyCap, program.Build(t, "./cmd/lintel"), append(args, s.flags...)...)
	cmd.Stdin, cmd.Env = strings.NewReader(strings.Join(manifests, "")), append(os.Environ(), s.env...)
	p := &proxy{startProcess(t, cmd, "--profiler-port"), traffic.Proxy{HTTP: "127.0.0.1:" + plain, HTTPS: "127.0.0.1:" + secure, Roots: authority.Roots()}}
	p.awaitReady(t)
	return p
}

// withstand holds the proxy to this: while the fault lasts, the bystander loses no request; memory
// grows by no more than allowed; and then the proxy lets go of everything, with no panic. The
// fault's sockets stay open until the test ends, so it has to do that by itself.
func (p *proxy) withstand(t *testing.T, growth int, fault func()) {
	t.Helper()
	before, peak := p.level(t), p.peak(t)
	p.UnderLoad(t, []string{"http://" + bystander + ".test/", "https://" + bystander + ".test/"}, fault)
	p.awaitLevel(t, before, proxySlack)
	grown := p.peak(t) - peak
	t.Logf("The peak of resident memory grew by %d MiB, from %d", grown/mib, peak/mib)
	if grown > growth {
		t.Errorf("That is more than %d MiB", growth/mib)
	}
	if _, stack, found := strings.Cut(p.Log.String(), "Panic while serving"); found {
		t.Errorf("The proxy panicked: %.4000s", stack)
	}
}

func listen(t *testing.T, host string) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", host+":0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func serveHTTP(t *testing.T, handler http.Handler) net.Addr {
	t.Helper()
	return serveOn(t, listen(t, "127.0.0.1"), handler)
}

// serveOn speaks HTTP/1 and HTTP/2, both without TLS.
func serveOn(t *testing.T, listener net.Listener, handler http.Handler) net.Addr {
	server := &http.Server{Handler: handler, Protocols: new(http.Protocols)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return listener.Addr()
}

func document(t *testing.T, object metav1.Object) string {
	t.Helper()
	text, err := json.Marshal(object)
	must(t, err)
	return "---\n" + string(text) + "\n"
}

func configMap(namespace, name string, data values) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: data,
	}
}

func ingress(name, host, path, service string, annotations values) *networkingv1.Ingress {
	made := &networkingv1.Ingress{
		TypeMeta:   metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
		Spec:       networkingv1.IngressSpec{IngressClassName: new("nginx"), Rules: []networkingv1.IngressRule{{Host: host}}},
	}
	made.Spec.Rules[0].HTTP = &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
		Path: path, PathType: new(networkingv1.PathTypePrefix),
		Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: service, Port: networkingv1.ServiceBackendPort{Number: 80}}},
	}}}
	for key, value := range annotations {
		metav1.SetMetaDataAnnotation(&made.ObjectMeta, "nginx.ingress.kubernetes.io/"+key, value)
	}
	return made
}
