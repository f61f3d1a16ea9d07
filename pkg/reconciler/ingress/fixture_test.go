package ingress

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/fake"
	networkinglisters "k8s.io/client-go/listers/networking/v1"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/serving"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/test/traffic"
)

const (
	namespace = "shop"
	ourIP     = "192.0.2.1"
)

var (
	webKey    = translate.Key{Kind: translate.Ingress, Namespace: namespace, Name: "web"}
	secretKey = translate.Key{Kind: translate.Secret, Namespace: namespace, Name: "tls"}
	quiet     = zap.NewNop().Sugar()
)

func meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID("uid-" + name), Generation: 1}
}

type edit func(*networkingv1.Ingress)

// ingress routes /NAME of shop.test to the Service web.
func ingress(name string, edits ...edit) *networkingv1.Ingress {
	i := &networkingv1.Ingress{ObjectMeta: meta(name)}
	i.Annotations = map[string]string{"kubernetes.io/ingress.class": "nginx"}
	i.Spec.Rules = []networkingv1.IngressRule{{Host: "shop.test"}}
	i.Spec.Rules[0].HTTP = &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
		Path: "/" + name, PathType: new(networkingv1.PathTypePrefix),
		Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "web", Port: networkingv1.ServiceBackendPort{Number: 80}}},
	}}}
	for _, edit := range edits {
		edit(i)
	}
	return i
}

func annotated(name, value string) edit {
	return func(i *networkingv1.Ingress) { i.Annotations[translate.DefaultAnnotationsPrefix+"/"+name] = value }
}

func at(addresses ...string) edit {
	return func(i *networkingv1.Ingress) { i.Status.LoadBalancer.Ingress = parseAddresses(addresses...) }
}

func toMissingService(i *networkingv1.Ingress) {
	i.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name = "missing"
}

func withTLS(i *networkingv1.Ingress) {
	i.Spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{"shop.test"}, SecretName: secretKey.Name}}
}

func tlsSecret(certificate traffic.Certificate) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: meta(secretKey.Name), Data: map[string][]byte{"tls.crt": certificate.CertPEM, "tls.key": certificate.KeyPEM}}
}

// proxy stands for the proxies: it may lag behind, and reject routes.
type proxy struct {
	*serving.Local
	behind  bool
	unready error
	// rejects is the Ingress whose route is rejected.
	rejects string
	deltas  []model.Delta
}

func (p *proxy) Apply(delta model.Delta) []model.Rejection {
	p.deltas = append(p.deltas, delta)
	return p.Rejections()
}

func (p *proxy) Ready() error { return p.unready }

func (p *proxy) Rejections() []model.Rejection {
	var rejections []model.Rejection
	for _, entry := range p.deltas[0].Put {
		if p.rejects != "" && entry.Key.Name == "shop.test" {
			origin := model.Origin{Kind: translate.Ingress, Namespace: namespace, Name: p.rejects, Field: "spec.rules[0]"}
			rejections = append(rejections, model.Rejection{Key: entry.Key, Origin: origin, Reason: "unknown filter"})
		}
	}
	return rejections
}

func (p *proxy) Verdict(key model.Key) serving.Verdict {
	if p.behind {
		return serving.Verdict{}
	}
	return p.Local.Verdict(key)
}

type wishes struct{ sets.Set[translate.Key] }

func (w wishes) Want(key translate.Key)    { w.Insert(key) }
func (w wishes) Release(key translate.Key) { w.Delete(key) }

// fixture is a leading reconciler on the real translator, which the test steps by hand.
type fixture struct {
	*objectReconciler
	t      *testing.T
	api    *fake.Clientset
	cached cache.Indexer
	proxy  *proxy
	wanted wishes
	now    time.Time
	// enqueued are the objects that the translation has announced.
	enqueued []translate.Key
}

func newFixture(t *testing.T, api *fake.Clientset, options translate.Options) *fixture {
	f := &fixture{
		t: t, api: api, proxy: &proxy{}, wanted: wishes{sets.New[translate.Key]()}, now: time.Now(),
		cached: cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{}),
	}
	f.proxy.Local = serving.NewLocal(f.proxy, "")
	translation := live.New(options, nil, f.wanted, f.proxy)
	f.objectReconciler = &objectReconciler{
		client:       api,
		ingresses:    networkinglisters.NewIngressLister(f.cached),
		translation:  translation,
		certificates: newCertificateWatch(translation.Engine.Certificates, func() time.Time { return f.now }),
		addresses:    newAddressBook(nil, flags.Status{}, nil, quiet),
		events:       newEventLog(api.CoreV1(), quiet),
		logger:       quiet,
	}
	translation.Listen(live.Listener{
		All:          func() { f.enqueued = append(f.enqueued, translation.Reported()...) },
		Object:       func(key translate.Key) { f.enqueued = append(f.enqueued, key) },
		Certificates: func() { f.certificates.check() },
	})
	f.addresses.addresses = parseAddresses(ourIP)
	f.must(f.Promote(reconciler.UniversalBucket(), nil))
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// store puts an Ingress in the API and the lister, where the translation has yet to see it.
func (f *fixture) store(ingress *networkingv1.Ingress) {
	f.t.Helper()
	f.must(f.cached.Update(ingress))
	resource := networkingv1.SchemeGroupVersion.WithResource("ingresses")
	if f.api.Tracker().Update(resource, ingress, namespace) != nil {
		f.must(f.api.Tracker().Add(ingress))
	}
}

// apply translates the objects as one batch, along with the Service web.
func (f *fixture) apply(objects ...translate.Object) {
	f.t.Helper()
	web := &corev1.Service{ObjectMeta: meta("web"), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80, Protocol: corev1.ProtocolTCP}}}}
	var changes []feed.Change
	for _, object := range append(objects, web, webEndpoints()) {
		if ingress, ok := object.(*networkingv1.Ingress); ok {
			f.store(ingress)
		}
		key, _ := translate.KeyOf(object)
		changes = append(changes, feed.Change{Key: key, Object: object})
	}
	f.step(changes...)
}

func webEndpoints() *discoveryv1.EndpointSlice {
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta: meta("web-1"), AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"192.0.2.9"}}},
		Ports:     []discoveryv1.EndpointPort{{Name: new(""), Port: new(int32(8080)), Protocol: new(corev1.ProtocolTCP)}},
	}
	slice.Labels = map[string]string{discoveryv1.LabelServiceName: "web"}
	return slice
}

func (f *fixture) step(changes ...feed.Change) {
	queue := feed.NewQueue()
	for _, change := range changes {
		queue.Add(change)
	}
	f.translation.Translate(quiet, queue.Take())
}

// reconcile returns the requests that one pass makes, each in a few words.
func (f *fixture) reconcile(key translate.Key) ([]string, error) {
	f.api.ClearActions()
	err := f.Reconcile(f.t.Context(), live.QueueKey(key).String())
	var requests []string
	for _, action := range f.api.Actions() {
		var object runtime.Object
		if write, ok := action.(clienttesting.CreateAction); ok {
			object = write.GetObject()
		}
		switch o := object.(type) {
		case *networkingv1.Ingress:
			requests = append(requests, action.GetSubresource()+" "+show(o.Status.LoadBalancer.Ingress))
		case *corev1.Event:
			requests = append(requests, fmt.Sprintf("%s %s on %s", o.Type, o.Reason, o.InvolvedObject.Kind))
		default:
			requests = append(requests, action.GetVerb()+" "+action.GetResource().Resource)
		}
	}
	return requests, err
}

func (f *fixture) expect(key translate.Key, want ...string) {
	f.t.Helper()
	got, err := f.reconcile(key)
	if err != nil || !slices.Equal(got, want) {
		f.t.Fatalf("Reconciling %v made the requests %q, %v; want %q. Findings: %v", key, got, err, want, f.translation.Engine.AllFindings())
	}
}

func show(addresses []address) string {
	var texts []string
	for _, a := range addresses {
		texts = append(texts, a.IP+a.Hostname)
	}
	return strings.Join(texts, ",")
}
