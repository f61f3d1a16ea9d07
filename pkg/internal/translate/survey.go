package translate

import (
	"runtime"
	"slices"
	"sync"

	"lintel.dev/lintel/pkg/internal/finding"
)

// objectsPerEngine keeps a small source from paying twice for what all its objects share, such as the settings.
const objectsPerEngine = 32

// Survey returns the AllFindings and Claimed of an engine that has translated a source in which
// nothing is pending. It makes no model, and divides the objects among an engine for each core.
func Survey(source Source, options Options, translators ...Translator) (findings []finding.Finding, claimed []Key) {
	var roots []root
	for i, translator := range translators {
		roots = append(roots, root{translator: i})
		for _, kind := range translator.Kinds() {
			// In order, since neighbours share the most.
			for _, key := range slices.SortedFunc(slices.Values(source.Keys(kind)), Key.Compare) {
				roots = append(roots, root{i, key})
			}
		}
	}
	var (
		running sync.WaitGroup
		mu      sync.Mutex
	)
	for share := range slices.Chunk(roots, max(objectsPerEngine, len(roots)/runtime.GOMAXPROCS(0)+1)) {
		running.Go(func() {
			e := NewEngine(source, options, translators...)
			e.surveys = true
			e.translateOnly(share...)
			mu.Lock()
			defer mu.Unlock()
			for object := range e.ledger.reports {
				findings = append(findings, e.ledger.gather(object)...)
			}
			claimed = append(claimed, e.Claimed()...)
		})
	}
	running.Wait()
	slices.SortFunc(claimed, Key.Compare)
	return finding.Normalize(findings), claimed
}

// translateOnly runs some roots of a new engine, with all that they need.
func (e *Engine) translateOnly(roots ...root) {
	e.graph.now++
	for _, r := range roots {
		e.pin(r)
	}
	e.graph.settle()
}
