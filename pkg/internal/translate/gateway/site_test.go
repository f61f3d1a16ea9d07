package gateway_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/gateway"
	"lintel.dev/lintel/pkg/internal/translate/translators"
	"lintel.dev/lintel/test/traffic"
)

func want[T any](t *testing.T, what string, got, expected T) {
	t.Helper()
	if !cmp.Equal(got, expected) {
		t.Errorf("%s is %#v, want %#v", what, got, expected)
	}
}

// keyOf takes "Kind name" or "Kind namespace/name".
func keyOf(text string) translate.Key {
	kind, name, _ := strings.Cut(text, " ")
	if namespace, short, found := strings.Cut(name, "/"); found {
		return translate.Key{Kind: kind, Namespace: namespace, Name: short}
	}
	if kind == translate.GatewayClass {
		return translate.Key{Kind: kind, Name: name}
	}
	return translate.Key{Kind: kind, Namespace: ingresstest.Namespace, Name: name}
}

// object returns what keyOf names, with a spec (for a ConfigMap, data) in YAML.
func object(t testing.TB, name, spec string) translate.Object {
	t.Helper()
	key, field := keyOf(name), "spec"
	made := map[string]translate.Object{
		"GatewayClass": &gatewayv1.GatewayClass{}, "Gateway": &gatewayv1.Gateway{}, "ListenerSet": &gatewayv1.ListenerSet{},
		"HTTPRoute": &gatewayv1.HTTPRoute{}, "GRPCRoute": &gatewayv1.GRPCRoute{}, "TLSRoute": &gatewayv1.TLSRoute{},
		"TCPRoute": &gatewayv1.TCPRoute{}, "UDPRoute": &gatewayv1.UDPRoute{}, "ReferenceGrant": &gatewayv1.ReferenceGrant{},
		"BackendTLSPolicy": &gatewayv1.BackendTLSPolicy{}, "Service": &corev1.Service{}, "ConfigMap": &corev1.ConfigMap{},
	}[key.Kind]
	if key.Kind == translate.ConfigMap {
		field = "data"
	}
	if err := yaml.UnmarshalStrict([]byte(field+": {"+strings.ReplaceAll(spec, "\t", " ")+"}"), made); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	made.SetNamespace(key.Namespace)
	made.SetName(key.Name)
	return made
}

func options() translate.Options {
	o := ingresstest.Options()
	o.AssumeGatewayClass, o.ConfigMap.Name = "lintel", ""
	return o
}

// site is a live proxy for one group, with every listener on a free port.
type site struct {
	*proxytest.Proxy
	t      *testing.T
	source *translate.Memory
	engine *translate.Engine
	group  string
	// entries is the model of all groups.
	entries map[model.Key]model.Entry
	created int
}

// newSite serves the Gateway "edge", or with ShareGateways all of them and the Ingresses.
func newSite(t *testing.T, adjust ...func(*translate.Options)) *site {
	o := options()
	for _, change := range adjust {
		change(&o)
	}
	s := &site{Proxy: proxytest.New(t), t: t, source: translate.NewMemory(), group: "default/edge", entries: map[model.Key]model.Entry{}}
	if o.ShareGateways {
		s.group = ""
	}
	s.engine = translate.NewEngine(s.source, o, translators.All()...)
	s.update()
	return s
}

func (s *site) update(changed ...translate.Key) {
	s.t.Helper()
	delta := s.engine.Update(changed...).Delta
	own := model.Delta{Snapshot: delta.Snapshot}
	for _, key := range delta.Delete {
		if delete(s.entries, key); key.Group == s.group {
			own.Delete = append(own.Delete, key)
		}
	}
	for _, entry := range delta.Put {
		if s.entries[entry.Key] = entry; entry.Key.Group != s.group {
			continue
		}
		if resource, _ := entry.Decode(); entry.Key.Kind == model.KindListener {
			resource.(*model.Listener).Port = 0
			entry = model.Encode(resource)
		}
		own.Put = append(own.Put, entry)
	}
	if rejections := s.Apply(own); len(rejections) > 0 {
		s.t.Fatalf("the proxy rejected what translation accepted: %+v", rejections)
	}
}

// store dates new objects after all others.
func (s *site) store(objects ...translate.Object) {
	s.t.Helper()
	var changed []translate.Key
	for _, each := range objects {
		key, _ := translate.KeyOf(each)
		s.created++
		each.SetCreationTimestamp(ingresstest.Minute(s.created))
		if old, err := s.source.Get(key); err == nil {
			each.SetCreationTimestamp(old.GetCreationTimestamp())
		}
		s.source.Put(each)
		changed = append(changed, key)
	}
	s.update(changed...)
}

func (s *site) put(name, spec string) {
	s.t.Helper()
	s.store(object(s.t, name, spec))
}

func (s *site) remove(name string) {
	s.t.Helper()
	s.source.Delete(keyOf(name))
	s.update(keyOf(name))
}

func (s *site) gateway(listeners string) {
	s.t.Helper()
	s.put("Gateway edge", "gatewayClassName: lintel, listeners: ["+listeners+"]")
}

const plainListener = "{name: http, port: 80, protocol: HTTP}"

// route puts an HTTPRoute on "edge".
func (s *site) route(name, spec string) {
	s.t.Helper()
	s.put("HTTPRoute "+name, "parentRefs: [{name: edge}], "+spec)
}

func (s *site) serviceAt(name, address string) {
	s.t.Helper()
	s.store(ingresstest.Service(name), ingresstest.Slice(name, 0, netip.MustParseAddrPort(address)))
}

func (s *site) echo(names ...string) {
	s.t.Helper()
	for _, name := range names {
		s.serviceAt(name, proxytest.Backend(s.t, name, ingresstest.EchoHandler(name, 0)).Endpoints[0])
	}
}

func (s *site) secret(name string, certificate traffic.Certificate) {
	s.t.Helper()
	s.store(ingresstest.Secret(name, ingresstest.Values{"tls.crt": string(certificate.CertPEM), "tls.key": string(certificate.KeyPEM)}))
}

func (s *site) authorities(name string, authority *traffic.Authority) {
	s.t.Helper()
	s.put("ConfigMap "+name, fmt.Sprintf("ca.crt: %q", authority.Root().CertPEM))
}

// client sends each URL to the listener for its port.
func (s *site) client() *http.Transport {
	client := s.Transport()
	if s.group != "" {
		client.DialContext = func(_ context.Context, _, address string) (net.Conn, error) {
			_, port, _ := net.SplitHostPort(address)
			return s.Dial("gateway-tcp-" + port), nil
		}
	}
	return client
}

func (s *site) send(method, url string, header ...string) proxytest.Reply {
	s.t.Helper()
	return proxytest.Send(s.t, s.client(), method, url, nil, header...)
}

func (s *site) through(url string, header ...string) ingresstest.Request {
	s.t.Helper()
	return ingresstest.Received(s.t, s.send(http.MethodGet, url, header...))
}

// wantAnswers checks, for each "[METHOD] URL [Name:value...]", the Service that answers or else the status.
func (s *site) wantAnswers(answers map[string]string) {
	s.t.Helper()
	for request, expected := range answers {
		words := strings.Fields(request)
		if strings.Contains(words[0], "://") {
			words = append([]string{http.MethodGet}, words...)
		}
		reply := s.send(words[0], words[1], words[2:]...)
		got := fmt.Sprint(reply.Status)
		if reply.Status == http.StatusOK {
			got = ingresstest.Received(s.t, reply).Service
		}
		want(s.t, "the answer to "+request, got, expected)
	}
}

// wantStatus checks the conditions of an object that are not as in a healthy one.
// Each part of the status is "[name attachedRoutes] Type=Reason...", and "; " is between the parts.
func (s *site) wantStatus(name, expected string) {
	s.t.Helper()
	serving, _ := s.engine.Serving(keyOf(name))
	var parts []string
	add := func(label string, conditions []metav1.Condition) {
		for _, condition := range conditions {
			if condition.Reason != condition.Type && condition.Reason != "NoConflicts" {
				label += " " + condition.Type + "=" + condition.Reason
			}
		}
		parts = append(parts, strings.TrimSpace(label))
	}
	switch status := serving.Status.(type) {
	case *gatewayv1.GatewayClassStatus:
		add("class", status.Conditions)
	case *gateway.Status:
		add(fmt.Sprint("sets ", *status.AttachedListenerSets), status.Conditions)
		for _, l := range status.Listeners {
			add(fmt.Sprint(l.Name, " ", l.AttachedRoutes), l.Conditions)
		}
	case *gateway.ListenerSetStatus:
		add("set", status.Conditions)
		for _, l := range status.Listeners {
			add(fmt.Sprint(l.Name, " ", l.AttachedRoutes), l.Conditions)
		}
	case *gatewayv1.RouteStatus:
		for _, parent := range status.Parents {
			add(string(parent.ParentRef.Name), parent.Conditions)
		}
	case *gatewayv1.PolicyStatus:
		for _, ancestor := range status.Ancestors {
			add(string(ancestor.AncestorRef.Name), ancestor.Conditions)
		}
	}
	want(s.t, "the status of "+name, strings.Join(parts, "; "), expected)
}

func to(service string) string { return "backendRefs: [{name: " + service + ", port: 80}]" }
