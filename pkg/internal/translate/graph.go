package translate

// node is an input (an object's key, or an index entry) or a unit, with what its last run read and made.
type node struct {
	id any
	// run is nil for an input.
	run   func(*Context) any
	value any
	// held means that the last run met a pending object, so out is from an earlier one.
	held bool
	// out is nil for the many nodes that have none.
	out *outputs
	// retained is what that earlier run needed, which must last as long as its outputs.
	retained []*node

	state     state
	changedAt revision
	checkedAt revision

	// reads are the nodes whose change reruns this one; keeps are those that it only keeps alive.
	reads, keeps []*node
	readers      nodeSet
	keepers      int
}

type revision uint64

type state uint8

const (
	fresh state = iota
	// suspect means that something which the node reads may have changed.
	suspect
	stale
)

// graph runs units on demand, reruns those whose reads changed, and drops
// those that nothing needs. Units must not read or keep each other in a cycle.
type graph struct {
	nodes map[any]*node
	now   revision
	// queue holds the nodes that may not be fresh, and orphans those that may be unneeded.
	queue, orphans []*node

	// execute runs a unit. born and dropped announce a node's first and last moment.
	execute       func(*node)
	born, dropped func(*node)
}

func (g *graph) add(id any, run func(*Context) any) *node {
	n := &node{id: id, run: run}
	if run != nil {
		n.state = stale
		g.queue = append(g.queue, n)
	}
	g.nodes[id] = n
	g.born(n)
	return n
}

func (g *graph) input(id any) *node {
	if n, found := g.nodes[id]; found {
		return n
	}
	return g.add(id, nil)
}

// touch records that an input has changed.
func (g *graph) touch(id any) {
	if n, found := g.nodes[id]; found {
		n.changedAt = g.now
		g.suspectReaders(n)
	}
}

func (g *graph) suspectReaders(n *node) {
	for reader := range n.readers.all {
		if reader.state == fresh {
			reader.state = suspect
			g.queue = append(g.queue, reader)
			g.suspectReaders(reader)
		}
	}
}

// refresh brings a node up to date. A unit whose reads all kept their values does not run.
func (g *graph) refresh(n *node) {
	if n.state == fresh {
		return
	}
	for i := 0; n.state == suspect && i < len(n.reads); i++ {
		if g.refresh(n.reads[i]); n.reads[i].changedAt > n.checkedAt {
			n.state = stale
		}
	}
	if n.state == stale {
		g.execute(n)
	}
	n.state, n.checkedAt = fresh, g.now
}

// link replaces a node's edges.
func (g *graph) link(n *node, reads, keeps []*node) {
	for _, old := range n.reads {
		old.readers.remove(n)
	}
	for _, old := range n.keeps {
		old.keepers--
	}
	g.orphans = append(append(g.orphans, n.reads...), n.keeps...)

	n.reads, n.keeps = reads[:0], keeps
	for _, read := range reads {
		if read.readers.add(n) {
			n.reads = append(n.reads, read)
		}
	}
	for _, kept := range keeps {
		kept.keepers++
	}
}

// settle refreshes every queued node, then drops the nodes that are no longer needed.
func (g *graph) settle() {
	// Both lists grow while they are worked off.
	for ; len(g.queue) > 0; g.queue = g.queue[1:] {
		g.refresh(g.queue[0])
	}
	for ; len(g.orphans) > 0; g.orphans = g.orphans[1:] {
		if n := g.orphans[0]; n.keepers == 0 && n.readers.empty() && g.nodes[n.id] == n {
			delete(g.nodes, n.id)
			g.link(n, nil, nil)
			g.dropped(n)
		}
	}
	g.queue, g.orphans = nil, nil
}
