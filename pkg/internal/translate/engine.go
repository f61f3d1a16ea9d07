// Package translate turns Kubernetes objects into the proxy's model and into
// findings. It has no client, clock or disk, so files, the reconciler, the
// webhook and `lintel check` all run the same code.
//
// The work is cut into units that record what they read. After a change, only
// the units that read it run again. The meaning of an API is a Translator's.
package translate

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
)

// Translator gives meaning to one routing API.
type Translator interface {
	// Kinds lists the kinds whose every object is handed to Translate.
	Kinds() []string
	// Translate keeps the units that serve one object, and claims it if it is ours.
	Translate(c *Context, key Key)
	// TranslateGlobals keeps the units that exist even with no objects.
	TranslateGlobals(c *Context)
}

// Engine keeps a model and its findings in step with a Source. It is safe for concurrent use.
// Its long lists are sorted outside its lock, where they hold up no change.
type Engine struct {
	source      Source
	options     Options
	translators []Translator
	// surveys means that nobody wants the model.
	surveys bool

	mu      sync.Mutex
	graph   graph
	indexes map[*Index]struct{}
	roots   map[root]*node
	ledger  ledger
}

// Result is what one Update changed. Its lists are sorted.
type Result struct {
	// Delta is a snapshot the first time. After that it has only the hashes that changed.
	Delta model.Delta
	// Changed are the objects whose findings or claim changed.
	Changed []Key
	// Referenced are the Secrets and ConfigMaps that are now read, and Released those that no longer are.
	Referenced, Released []Key
	// Pending means that some of the model waits for an object to be fetched.
	Pending bool
	// MeshPorts means that those have changed.
	MeshPorts bool
}

// NewEngine returns an engine that has translated nothing yet.
func NewEngine(source Source, options Options, translators ...Translator) *Engine {
	e := &Engine{
		source:      source,
		options:     options,
		translators: translators,
		indexes:     map[*Index]struct{}{},
		roots:       map[root]*node{},
		ledger:      newLedger(),
	}
	e.graph = graph{nodes: map[any]*node{}, execute: e.execute, born: e.ledger.born, dropped: e.ledger.dropped}
	return e
}

// Update is told which objects were added, changed or deleted since the last
// call, after the source has them. The first call translates everything.
func (e *Engine) Update(changed ...Key) Result {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.graph.now++
	first := e.graph.now == 1
	if first {
		changed = nil
		for i, translator := range e.translators {
			e.pin(root{translator: i})
			for _, kind := range translator.Kinds() {
				changed = append(changed, e.source.Keys(kind)...)
			}
		}
	}
	for _, key := range changed {
		e.notice(key)
	}
	e.graph.settle()
	result := e.ledger.commit()
	result.Delta.Snapshot = first
	return result
}

func (e *Engine) notice(key Key) {
	e.graph.touch(key)
	object, err := e.source.Get(key)
	for index := range e.indexes {
		if err == nil && index.Kind == key.Kind {
			for _, term := range index.Terms(object) {
				e.graph.touch(indexEntry{index, term})
			}
		}
	}
	for i, translator := range e.translators {
		switch {
		case !slices.Contains(translator.Kinds(), key.Kind):
		case err == nil:
			e.pin(root{i, key})
		default:
			e.unpin(root{i, key})
		}
	}
}

// root is the unit from which an object's other units hang. That of no object holds the globals.
type root struct {
	translator int
	key        Key
}

func (r root) Translate(c *Context) struct{} {
	if translator := c.engine.translators[r.translator]; r.key == (Key{}) {
		translator.TranslateGlobals(c)
	} else {
		translator.Translate(c, r.key)
	}
	return struct{}{}
}

func (e *Engine) pin(r root) {
	if e.roots[r] == nil {
		e.roots[r] = nodeOf(&e.graph, r)
		e.roots[r].keepers++
	}
}

func (e *Engine) unpin(r root) {
	if n := e.roots[r]; n != nil {
		delete(e.roots, r)
		n.keepers--
		e.graph.orphans = append(e.graph.orphans, n)
	}
}

func (e *Engine) execute(n *node) {
	c := Context{engine: e}
	value := n.run(&c)
	// Admission never fetches, and wants the findings regardless.
	held := c.pending && !e.options.Admission
	if value != n.value || held != n.held {
		n.changedAt = e.graph.now
	}
	switch {
	case !held:
		n.retained = nil
		e.ledger.replace(n, c.out)
	case !n.held:
		n.retained = slices.Concat(n.reads, n.keeps)
	}
	n.value = value
	e.ledger.hold(n, held)
	e.graph.link(n, c.reads, append(c.keeps, n.retained...))
}

// Findings returns an object's findings, gravest first.
func (e *Engine) Findings(object Key) []finding.Finding {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.ledger.findings[object])
}

// AllFindings returns every finding, by object.
func (e *Engine) AllFindings() []finding.Finding {
	e.mu.Lock()
	all := slices.Concat(slices.Collect(maps.Values(e.ledger.findings))...)
	e.mu.Unlock()
	return finding.Normalize(all)
}

// Reads reports whether the model depends on an object that is named, such as a Secret, found or not.
func (e *Engine) Reads(key Key) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.graph.nodes[key] != nil
}

// Claimed lists the objects that are ours, in order.
func (e *Engine) Claimed() []Key {
	e.mu.Lock()
	keys := slices.Collect(maps.Keys(e.ledger.claims))
	e.mu.Unlock()
	slices.SortFunc(keys, Key.Compare)
	return keys
}

// Serving is how an object of ours is served now.
type Serving struct {
	// Object is the version that was translated.
	Object Object
	// Resources are its hosts and backends. A proxy that has these hashes serves it.
	Resources map[model.Key]model.Hash
	// Pending means that they wait for a fetch, and may be missing or out of date.
	Pending bool
	// MissingService and NoEndpoints say that some backend of it has nowhere to send requests.
	MissingService, NoEndpoints bool
	// Status is that of its Claim, which nobody may change.
	Status any
}

// Serving returns how an object is served, or false if it is not ours.
func (e *Engine) Serving(object Key) (Serving, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	n, ours := e.ledger.claims[object]
	if !ours {
		return Serving{}, false
	}
	claim := n.out.claim
	serving := Serving{
		Object:         claim.Object,
		Resources:      make(map[model.Key]model.Hash, len(claim.Keys)),
		Pending:        n.held || slices.ContainsFunc(n.keeps, func(kept *node) bool { return kept.held }),
		MissingService: claim.MissingService,
		Status:         claim.Status,
	}
	for _, key := range claim.Keys {
		if resource, found := e.ledger.resources[key]; found {
			serving.Resources[key] = resource.hash
			serving.NoEndpoints = serving.NoEndpoints || resource.noEndpoints
		}
	}
	return serving, true
}

// Certificates lists the certificates in use, by host.
func (e *Engine) Certificates() []Certificate {
	e.mu.Lock()
	all := e.ledger.certificates()
	e.mu.Unlock()
	slices.SortFunc(all, func(a, b Certificate) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), a.Secret.Compare(b.Secret), a.User.Compare(b.User))
	})
	return all
}
