package snippet

import "slices"

// block is what the directives between a pair of braces, or of a whole text, said.
type block struct {
	// lists holds a []T for each *list[T].
	lists map[listKey]any
}

type listKey interface{ isList() }

// list is a kind of entry in a block. Its address is its identity.
type list[T any] struct{ _ byte }

func (*list[T]) isList() {}

func (l *list[T]) add(b *block, entries ...T) {
	if b.lists == nil {
		b.lists = map[listKey]any{}
	}
	b.lists[l] = append(l.in(b), entries...)
}

func (l *list[T]) in(b *block) []T {
	entries, _ := b.lists[l].([]T)
	return entries
}

// level is the blocks that nginx would read as one: an annotation's, then the ConfigMap's.
type level []*block

func levelOf(snippets ...*Snippet) level {
	var blocks level
	for _, s := range snippets {
		if s != nil {
			blocks = append(blocks, s.root)
		}
	}
	return blocks
}

// scope is the levels around a route, from the outermost.
type scope []level

func (s scope) with(inner level) scope { return append(slices.Clip(s), inner) }

// at returns the entries of one level.
func (l *list[T]) at(blocks level) []T {
	var entries []T
	for _, b := range blocks {
		entries = append(entries, l.in(b)...)
	}
	return entries
}

// nearest is nginx's usual inheritance: the innermost level that has any entry
// hides the others. Depth is that level's, or -1.
func (l *list[T]) nearest(s scope) (entries []T, depth int) {
	for depth, blocks := range slices.Backward(s) {
		if entries := l.at(blocks); len(entries) > 0 {
			return entries, depth
		}
	}
	return nil, -1
}

// all returns the entries of every level, the outermost first.
func (l *list[T]) all(s scope) []T { return l.at(slices.Concat(s...)) }
