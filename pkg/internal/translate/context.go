package translate

import (
	"crypto/x509"
	"errors"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
)

// Unit is a piece of translation, such as one host. Its value must be
// comparable, since it is the unit's name, and Translate must depend on nothing
// but that value and what it asks of the Context.
//
// The units that read a result run again only when it differs by ==.
type Unit[T comparable] interface {
	Translate(*Context) T
}

// Context is a running unit's only way in and out. It records what was asked
// for, found or not, and that decides when the unit runs again.
type Context struct {
	engine       *Engine
	reads, keeps []*node
	pending      bool
	out          outputs
}

// outputs are what a run adds to the engine's state, until the next run replaces them.
type outputs struct {
	entries      []published
	findings     []finding.Finding
	claim        *Claim
	certificates []Certificate
	meshPorts    []MeshPort
}

func (o *outputs) empty() bool {
	return len(o.entries)+len(o.findings)+len(o.certificates)+len(o.meshPorts) == 0 && o.claim == nil
}

// Claim says that an object is ours, and what serves it.
type Claim struct {
	// Object is the version that was translated.
	Object Object
	Keys   []model.Key
	// MissingService means that it names a Service that does not exist.
	MissingService bool
	// Status is what its status should say, in a type of its translator's.
	Status any
}

// Certificate is a certificate in use. Translation has no clock, so its expiry is for callers to check.
type Certificate struct {
	// Host is model.CatchAll for the default certificate.
	Host   string
	Secret Key
	// User and Field say what asked for it. They are empty for the default certificate.
	User  Key
	Field finding.Field
	Leaf  *x509.Certificate
}

// Options returns the engine's options, which nobody may change.
func (c *Context) Options() *Options { return &c.engine.options }

// Get returns an object, or why there is none. T must be the type of the key's kind.
func Get[T Object](c *Context, key Key) (T, error) {
	c.reads = append(c.reads, c.engine.graph.input(key))
	object, err := c.engine.source.Get(key)
	if err != nil {
		c.pending = c.pending || errors.Is(err, ErrPending)
		var none T
		return none, err
	}
	return object.(T), nil
}

// indexEntry is the input that stands for objects joining a term.
type indexEntry struct {
	index *Index
	term  Term
}

// Lookup lists the objects that an index files under a term, in any order.
func (c *Context) Lookup(index *Index, term Term) []Key {
	c.engine.indexes[index] = struct{}{}
	keys := c.engine.source.Lookup(index, term)
	c.reads = append(c.reads, c.engine.graph.input(indexEntry{index, term}))
	for _, key := range keys {
		c.reads = append(c.reads, c.engine.graph.input(key))
	}
	return keys
}

// Read returns another unit's result, and keeps its outputs in force.
func Read[T comparable](c *Context, unit Unit[T]) T {
	n := nodeOf(&c.engine.graph, unit)
	c.engine.graph.refresh(n)
	c.reads = append(c.reads, n)
	c.pending = c.pending || n.held
	return n.value.(T)
}

// Keep keeps another unit's outputs in force, without depending on it.
func Keep[T comparable](c *Context, unit Unit[T]) {
	c.keeps = append(c.keeps, nodeOf(&c.engine.graph, unit))
}

func nodeOf[T comparable](g *graph, unit Unit[T]) *node {
	if n, found := g.nodes[unit]; found {
		return n
	}
	return g.add(unit, func(c *Context) any { return unit.Translate(c) })
}

// Publish adds a resource to the model. Only one unit at a time may publish a given key.
func (c *Context) Publish(resource model.Resource) {
	if c.engine.surveys {
		return
	}
	backend, isBackend := resource.(*model.Backend)
	c.out.entries = append(c.out.entries, published{
		Entry:       model.Encode(resource),
		noEndpoints: isBackend && len(backend.Endpoints) == 0,
	})
}

// Report adds a finding, about any object.
func (c *Context) Report(f finding.Finding) { c.out.findings = append(c.out.findings, f) }

// Claim marks the object that a Translator was given as ours.
func (c *Context) Claim(claim Claim) { c.out.claim = &claim }

// Present records that a certificate is in use.
func (c *Context) Present(certificate Certificate) {
	c.out.certificates = append(c.out.certificates, certificate)
}
