package translators_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/manifest"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/translators"
)

var seeds = flag.Uint64("seeds", 6, "number of random series of edits")

// follower knows what the proxies, the status writers and the fetcher would, from an engine's results alone.
type follower struct {
	t      *testing.T
	engine *translate.Engine
	known  map[string]string
}

func (f *follower) update(changed ...translate.Key) translate.Result {
	result := f.engine.Update(changed...)
	for _, entry := range result.Delta.Put {
		f.known["model "+entry.Key.String()] = string(entry.Body)
	}
	for _, key := range result.Delta.Delete {
		delete(f.known, "model "+key.String())
	}
	for _, key := range result.Referenced {
		f.known["reference "+key.String()] = "read"
	}
	for _, key := range result.Released {
		delete(f.known, "reference "+key.String())
	}
	for _, key := range result.Changed {
		serving, ours := f.engine.Serving(key)
		findings := f.engine.Findings(key)
		state, err := json.Marshal([]any{ours, serving.MissingService, serving.Status, findings})
		if err != nil || strings.Contains(string(state), "Lintel failed on it") {
			f.t.Fatalf("%s: %v %s", key, err, state)
		}
		if delete(f.known, "status "+key.String()); ours || len(findings) > 0 {
			f.known["status "+key.String()] = string(state)
		}
	}
	return result
}

// state adds what is asked of the engine.
func (f *follower) state() map[string]string {
	state := maps.Clone(f.known)
	for _, key := range f.engine.Claimed() {
		serving, _ := f.engine.Serving(key)
		state["serving "+key.String()] = fmt.Sprint(serving.Resources, serving.Pending, serving.NoEndpoints)
	}
	for _, c := range f.engine.Certificates() {
		state[fmt.Sprint("certificate ", c.Host, c.Secret, c.User, c.Field, c.Leaf.SerialNumber)] = "in use"
	}
	return state
}

// controller is a follower that fetches Secrets and ConfigMaps from a cluster only while they are read, and in its own time.
type controller struct {
	follower
	cluster, memory *translate.Memory
	unfetched       map[translate.Key]bool
}

func (c *controller) learn(keys ...translate.Key) {
	var changed []translate.Key
	for _, key := range keys {
		object, err := c.cluster.Get(key)
		delete(c.unfetched, key)
		if (feed.Change{Key: key, Object: object, Err: err}).ApplyTo(c.memory) {
			changed = append(changed, key)
		}
	}
	result := c.update(changed...)
	for _, key := range result.Released {
		c.memory.Forget(key)
		delete(c.unfetched, key)
	}
	for _, key := range result.Referenced {
		c.unfetched[key] = true
	}
	if result.Pending && len(c.unfetched) == 0 {
		c.t.Fatal("The model waits, and there is nothing to fetch")
	}
}

// edit makes a few edits, which reach the controller in one batch.
func (c *controller) edit(w *world) (edited []translate.Key) {
	var watched []translate.Key
	for range 1 + w.IntN(3) {
		key, _ := c.cluster.Put(w.object())
		if edited = append(edited, key); w.IntN(5) == 0 {
			c.cluster.Delete(key)
		}
		if key.Kind != translate.Secret && key.Kind != translate.ConfigMap {
			watched = append(watched, key)
		} else if c.engine.Reads(key) {
			c.unfetched[key] = true
		}
	}
	c.learn(watched...)
	return edited
}

func (w *world) options() translate.Options {
	name := func(namespace, name string) types.NamespacedName {
		return types.NamespacedName{Namespace: namespace, Name: name}
	}
	o := ingresstest.Options()
	o.AssumeGatewayClass, o.EnableSSLPassthrough = "lintel", true
	o.ShareGateways, o.Metrics.Enabled = w.IntN(3) == 0, w.IntN(2) == 0
	o.HostOwnership = translate.HostOwnership(w.draw("<shared|namespace>"))
	o.TCPServicesConfigMap, o.DefaultBackendService, o.DefaultSSLCertificate = name("default", "tcp"), name("default", "api"), name("other", "one")
	if w.IntN(4) == 0 {
		o.NamespaceSelector = labels.SelectorFromSet(labels.Set{"team": "a"})
	}
	return o
}

// The engine that follows the edits takes most hosts for crowded, and the fresh one none, so that this must not matter either.
func TestIncrementalEqualsFromNothing(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, seed)
			options := w.options()
			options.Crowd = 1 + w.IntN(3)
			c := &controller{cluster: translate.NewMemory(), memory: translate.NewMemory(translate.Secret, translate.ConfigMap), unfetched: map[translate.Key]bool{}}
			c.follower = follower{t, translate.NewEngine(c.memory, options, translators.All()...), map[string]string{}}
			options.Crowd = math.MaxInt
			for step := range 120 {
				edited := c.edit(w)
				// Now and then the next edits overtake the fetches.
				if w.IntN(4) == 0 {
					continue
				}
				for len(c.unfetched) > 0 {
					keys := slices.SortedFunc(maps.Keys(c.unfetched), translate.Key.Compare)
					c.learn(keys[w.IntN(len(keys))])
				}
				fresh := follower{t, translate.NewEngine(c.cluster, options, translators.All()...), map[string]string{}}
				fresh.update()
				if want, got := fresh.state(), c.state(); !maps.Equal(want, got) {
					t.Fatalf("At step %d, after %v (-fresh +incremental):\n%s", step, edited, cmp.Diff(want, got))
				}
			}
			c.checkSurvey(w, options)
		})
	}
}

// checkSurvey adds enough objects for a survey to divide them.
func (c *controller) checkSurvey(w *world, options translate.Options) {
	for i := range 150 {
		object := w.object()
		object.SetName(fmt.Sprint(object.GetName(), i))
		c.cluster.Put(object)
	}
	whole := translate.NewEngine(c.cluster, options, translators.All()...)
	whole.Update()
	findings, claimed := translate.Survey(c.cluster, options, translators.All()...)
	if !slices.Equal(whole.AllFindings(), findings) || !slices.Equal(whole.Claimed(), claimed) {
		c.t.Errorf("A survey differs (-engine +survey):\n%s%s", cmp.Diff(whole.AllFindings(), findings), cmp.Diff(whole.Claimed(), claimed))
	}
}

func TestEveryKindIsEdited(t *testing.T) {
	for name, kind := range manifest.Kinds {
		_, translated := translate.KeyOf(kind.New())
		if translated && !slices.ContainsFunc(templates, func(t template) bool { return t.kind == name }) {
			t.Errorf("There is no template for %s", name)
		}
	}
}
