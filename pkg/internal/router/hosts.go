package router

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
)

// A host's own name beats another's alias.
const (
	rankName = iota
	rankAlias
)

// longestName bounds the parts of a name that are looked up, as DNS does. The
// work on a name of thousands of dots would otherwise grow with its square.
const longestName = 255

// Hosts finds hosts in the order that model.Host states. Like Claims it has
// one writer, whose changes show when it calls Publish.
type Hosts[T any] struct {
	exact Claims[T]
	// suffixes and labels are keyed by ".example.com", and prefixes by
	// "www.example.". In labels the star stood for exactly one label.
	suffixes, prefixes, labels Claims[T]
	patterns                   atomic.Pointer[[]patternAlias[T]]
	draftPatterns              []patternAlias[T]
}

type patternAlias[T any] struct {
	owner   string
	pattern *pattern.Pattern
	value   T
}

// Put adds a host. Its last version must have been deleted. If an alias cannot
// be compiled, the host is added without it.
func (h *Hosts[T]) Put(host *model.Host, value T) (err error) {
	h.eachName(host, func(table *Claims[T], name string, owner Owner) { table.Put(name, owner, value) })
	for _, alias := range host.PatternAliases {
		compiled, compileErr := pattern.Compile(alias)
		if compileErr != nil {
			err = fmt.Errorf("alias %q: %w", alias.Source, compileErr)
			continue
		}
		h.draftPatterns = append(h.draftPatterns, patternAlias[T]{host.Name, compiled, value})
	}
	return err
}

// Delete removes a host as it was put.
func (h *Hosts[T]) Delete(host *model.Host) {
	h.eachName(host, (*Claims[T]).Delete)
	if len(host.PatternAliases) > 0 {
		h.draftPatterns = slices.DeleteFunc(h.draftPatterns, func(a patternAlias[T]) bool { return a.owner == host.Name })
	}
}

// Publish shows the changes to readers.
func (h *Hosts[T]) Publish() {
	for _, table := range []*Claims[T]{&h.exact, &h.suffixes, &h.prefixes, &h.labels} {
		table.Publish()
	}
	patterns := slices.SortedStableFunc(slices.Values(h.draftPatterns), func(a, b patternAlias[T]) int {
		return cmp.Compare(a.owner, b.owner)
	})
	h.patterns.Store(&patterns)
}

func (h *Hosts[T]) eachName(host *model.Host, do func(table *Claims[T], name string, owner Owner)) {
	if parent, wild := strings.CutPrefix(host.Name, "*"); wild {
		do(&h.labels, parent, Owner{rankName, host.Name})
	} else {
		do(&h.exact, host.Name, Owner{rankName, host.Name})
	}
	owner := Owner{rankAlias, host.Name}
	for _, alias := range host.Aliases {
		switch {
		case strings.HasPrefix(alias, "*."):
			do(&h.suffixes, alias[1:], owner)
		case strings.HasPrefix(alias, "."):
			do(&h.suffixes, alias, owner)
			do(&h.exact, alias[1:], owner)
		case strings.HasSuffix(alias, ".*"):
			do(&h.prefixes, strings.TrimSuffix(alias, "*"), owner)
		default:
			do(&h.exact, alias, owner)
		}
	}
}

// Find returns the best host for a name in lower case, after passing over skip
// better ones. The catch-all comes last.
func (h *Hosts[T]) Find(name []byte, skip int) (value T, found bool, err error) {
	take := func(candidate T, exists bool) bool {
		if exists {
			value, skip = candidate, skip-1
		}
		return skip < 0
	}
	if take(h.exact.Get(name)) {
		return value, true, nil
	}
	for dot := max(1, len(name)-longestName); dot < len(name); dot++ {
		if name[dot] == '.' && take(h.suffixes.Get(name[dot:])) {
			return value, true, nil
		}
	}
	for dot := min(len(name)-2, longestName); dot > 0; dot-- {
		if name[dot] == '.' && take(h.prefixes.Get(name[:dot+1])) {
			return value, true, nil
		}
	}
	if dot := bytes.IndexByte(name, '.'); dot > 0 && !bytes.ContainsFunc(name[:dot], outsideLabel) && take(h.labels.Get(name[dot:])) {
		return value, true, nil
	}
	if patterns := h.patterns.Load(); patterns != nil {
		for _, alias := range *patterns {
			if matched, err := alias.pattern.Match(name); err != nil || take(alias.value, matched) {
				return value, err == nil, err
			}
		}
	}
	found = take(h.exact.Get(catchAll))
	return value, found, nil
}

// outsideLabel reports whether a rule's star cannot stand for a character.
func outsideLabel(r rune) bool {
	return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '_'
}

var catchAll = []byte(model.CatchAll)
