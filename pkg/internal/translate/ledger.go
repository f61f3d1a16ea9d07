package translate

import (
	"cmp"
	"maps"
	"slices"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
)

type published struct {
	model.Entry
	noEndpoints bool
}

type resourceState struct {
	hash        model.Hash
	noEndpoints bool
}

// ledger sums the outputs of all units, and knows what changed since the last commit.
type ledger struct {
	resources map[model.Key]resourceState
	// publishers knows who has each key, which may pass from one unit to another within a batch.
	publishers map[model.Key]*node
	reports    map[Key]map[*node][]finding.Finding
	findings   map[Key][]finding.Finding
	claims     map[Key]*node
	presenters map[*node]struct{}
	meshPorts  map[*node][]MeshPort
	held       int

	batch batch
}

// batch is the changes since the last commit.
type batch struct {
	// entries has nil for a resource that was withdrawn.
	entries map[model.Key]*published
	// objects have new reports. True means that the claim changed too.
	objects map[Key]bool
	// references is +1 for a key that came to be read, and -1 for one that ceased to be.
	references map[Key]int
	meshPorts  bool
}

func newLedger() ledger {
	return ledger{
		resources:  map[model.Key]resourceState{},
		publishers: map[model.Key]*node{},
		reports:    map[Key]map[*node][]finding.Finding{},
		findings:   map[Key][]finding.Finding{},
		claims:     map[Key]*node{},
		presenters: map[*node]struct{}{},
		meshPorts:  map[*node][]MeshPort{},
		batch:      newBatch(),
	}
}

func newBatch() batch {
	return batch{entries: map[model.Key]*published{}, objects: map[Key]bool{}, references: map[Key]int{}}
}

func (l *ledger) born(n *node) { l.reference(n, +1) }

func (l *ledger) dropped(n *node) {
	l.reference(n, -1)
	l.hold(n, false)
	l.replace(n, outputs{})
}

func (l *ledger) reference(n *node, step int) {
	if key, isObject := n.id.(Key); isObject && (key.Kind == Secret || key.Kind == ConfigMap) {
		l.batch.references[key] += step
	}
}

func (l *ledger) hold(n *node, held bool) {
	switch {
	case held && !n.held:
		l.held++
	case !held && n.held:
		l.held--
	}
	n.held = held
}

// replace swaps the outputs of a node.
func (l *ledger) replace(n *node, out outputs) {
	if n.out == nil && out.empty() {
		return
	}
	old := cmp.Or(n.out, &outputs{})
	l.replaceEntries(n, old.entries, out.entries)
	l.replaceReports(n, old.findings, out.findings)
	if r, isRoot := n.id.(root); isRoot && (old.claim != nil || out.claim != nil) {
		l.batch.objects[r.key] = true
		delete(l.claims, r.key)
		if out.claim != nil {
			l.claims[r.key] = n
		}
	}
	delete(l.presenters, n)
	if len(out.certificates) > 0 {
		l.presenters[n] = struct{}{}
	}
	l.replaceMeshPorts(n, out.meshPorts)
	n.out = new(out)
}

func (l *ledger) replaceEntries(n *node, old, current []published) {
	for _, entry := range old {
		if l.publishers[entry.Key] == n {
			delete(l.publishers, entry.Key)
			l.batch.entries[entry.Key] = nil
		}
	}
	for i, entry := range current {
		l.publishers[entry.Key], l.batch.entries[entry.Key] = n, &entry
		// The receiver keeps the bodies; the engine needs only their hashes.
		current[i].Body = nil
	}
}

func (l *ledger) replaceReports(n *node, old, findings []finding.Finding) {
	if slices.Equal(old, findings) {
		return
	}
	for _, f := range old {
		if delete(l.reports[f.Object], n); len(l.reports[f.Object]) == 0 {
			delete(l.reports, f.Object)
		}
		l.recheck(f.Object)
	}
	for _, f := range findings {
		if l.reports[f.Object] == nil {
			l.reports[f.Object] = map[*node][]finding.Finding{}
		}
		l.reports[f.Object][n] = append(l.reports[f.Object][n], f)
		l.recheck(f.Object)
	}
}

func (l *ledger) recheck(object Key) {
	if _, noted := l.batch.objects[object]; !noted {
		l.batch.objects[object] = false
	}
}

func (l *ledger) gather(object Key) []finding.Finding {
	var all []finding.Finding
	for _, findings := range l.reports[object] {
		all = append(all, findings...)
	}
	return finding.Normalize(all)
}

func (l *ledger) commit() Result {
	result := Result{Delta: l.commitEntries(), Changed: l.commitObjects(), Pending: l.held > 0, MeshPorts: l.batch.meshPorts}
	for _, key := range slices.SortedFunc(maps.Keys(l.batch.references), Key.Compare) {
		switch step := l.batch.references[key]; {
		case step > 0:
			result.Referenced = append(result.Referenced, key)
		case step < 0:
			result.Released = append(result.Released, key)
		}
	}
	l.batch = newBatch()
	return result
}

func (l *ledger) commitEntries() model.Delta {
	var delta model.Delta
	for key, entry := range l.batch.entries {
		old, existed := l.resources[key]
		switch {
		case entry == nil && existed:
			delete(l.resources, key)
			delta.Delete = append(delta.Delete, key)
		case entry != nil && entry.Hash != old.hash:
			l.resources[key] = resourceState{entry.Hash, entry.noEndpoints}
			delta.Put = append(delta.Put, entry.Entry)
		}
	}
	slices.SortFunc(delta.Put, func(a, b model.Entry) int { return a.Key.Compare(b.Key) })
	slices.SortFunc(delta.Delete, model.Key.Compare)
	return delta
}

func (l *ledger) commitObjects() []Key {
	var changed []Key
	for object, claimChanged := range l.batch.objects {
		findings := l.gather(object)
		if claimChanged || !slices.Equal(findings, l.findings[object]) {
			changed = append(changed, object)
		}
		if delete(l.findings, object); len(findings) > 0 {
			l.findings[object] = findings
		}
	}
	slices.SortFunc(changed, Key.Compare)
	return changed
}

func (l *ledger) certificates() []Certificate {
	var all []Certificate
	for n := range l.presenters {
		all = append(all, n.out.certificates...)
	}
	return all
}
