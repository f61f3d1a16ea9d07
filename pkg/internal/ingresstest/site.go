// Package ingresstest runs Kubernetes objects through the translator into a live proxy, for tests.
package ingresstest

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/manifest"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/translators"
)

// Namespace is where objects are, unless they say otherwise.
const Namespace = "default"

// Values are annotations without their prefix, or the data of a ConfigMap or Secret.
type Values = map[string]string

// Site is a proxy that follows some objects. Each change is served by the time that its method returns.
type Site struct {
	*proxytest.Proxy
	Engine *translate.Engine

	t      testing.TB
	source *translate.Memory
	// created counts the Ingresses, to date each after the last.
	created int
}

// Options returns those of `lintel serve -f` on free ports, with the ConfigMap that Configure writes.
func Options() translate.Options {
	options := translate.DefaultOptions()
	options.AssumeIngressClass, options.AllowLocalTargets = true, true
	options.HTTPPort, options.HTTPSPort = 0, 0
	options.ConfigMap = types.NamespacedName{Namespace: Namespace, Name: "controller"}
	return options
}

// New starts a site with no Ingress. The functions may change its options.
func New(t testing.TB, adjust ...func(*translate.Options)) *Site {
	t.Helper()
	options := Options()
	for _, change := range adjust {
		change(&options)
	}
	s := &Site{Proxy: proxytest.New(t), t: t, source: translate.NewMemory()}
	s.Engine = translate.NewEngine(s.source, options, translators.All()...)
	s.Configure(nil)
	return s
}

// Put adds or replaces objects. The proxy may reject nothing of the result.
func (s *Site) Put(objects ...translate.Object) {
	s.t.Helper()
	var changed []translate.Key
	for _, object := range objects {
		key, _ := s.source.Put(object)
		changed = append(changed, key)
	}
	s.update(changed...)
}

// Delete removes an object of the usual namespace.
func (s *Site) Delete(kind, name string) {
	s.t.Helper()
	key := translate.Key{Kind: kind, Namespace: Namespace, Name: name}
	s.source.Delete(key)
	s.update(key)
}

func (s *Site) update(changed ...translate.Key) {
	s.t.Helper()
	if rejections := s.Apply(s.Engine.Update(changed...).Delta); len(rejections) > 0 {
		s.t.Fatalf("the proxy rejected what translation accepted: %+v", rejections)
	}
}

// Load is Put for the objects of a YAML stream.
func (s *Site) Load(manifests string) {
	s.t.Helper()
	s.Put(Parse(s.t, manifests)...)
}

// Parse returns the objects of a YAML stream.
func Parse(t testing.TB, manifests string) []translate.Object {
	t.Helper()
	set, err := manifest.Load([]string{manifest.Stdin}, strings.NewReader(manifests))
	if err != nil {
		t.Fatal(err)
	}
	if problems := set.Problems(); len(problems) > 0 {
		t.Fatalf("bad manifests: %v", problems)
	}
	return set.Objects()
}

// Configure replaces the data of the controller's ConfigMap.
func (s *Site) Configure(data Values) {
	s.t.Helper()
	s.ConfigMap(Options().ConfigMap.Name, data)
}

// ConfigMap adds or replaces a ConfigMap.
func (s *Site) ConfigMap(name string, data Values) {
	s.t.Helper()
	s.Put(&corev1.ConfigMap{ObjectMeta: meta(name), Data: data})
}

// Secret adds or replaces a Secret.
func (s *Site) Secret(name string, data Values) {
	s.t.Helper()
	s.Put(Secret(name, data))
}

// Ingress adds or replaces an Ingress, as the package's function of that name makes it. A new one is the newest.
func (s *Site) Ingress(name string, annotations Values, lines ...string) {
	s.t.Helper()
	ingress := Ingress(name, annotations, lines...)
	key, _ := translate.KeyOf(ingress)
	if old, err := s.source.Get(key); err == nil {
		ingress.CreationTimestamp = old.GetCreationTimestamp()
	} else {
		s.created++
		ingress.CreationTimestamp = Minute(s.created)
	}
	s.Put(ingress)
}

// WantFinding returns a finding of that severity whose line of text has all the fragments, or fails the test.
func (s *Site) WantFinding(severity finding.Severity, fragments ...string) finding.Finding {
	s.t.Helper()
	all := s.Engine.AllFindings()
	for _, f := range all {
		lacks := func(fragment string) bool { return !strings.Contains(f.String(), fragment) }
		if f.Severity == severity && !slices.ContainsFunc(fragments, lacks) {
			return f
		}
	}
	s.t.Errorf("no %s has %q among the findings %q", severity, fragments, all)
	return finding.Finding{}
}

// WantNoFindings fails the test if there is any finding.
func (s *Site) WantNoFindings() {
	s.t.Helper()
	if all := s.Engine.AllFindings(); len(all) > 0 {
		s.t.Errorf("unexpected findings: %q", all)
	}
}
