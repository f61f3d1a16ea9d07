package tally

import (
	"cmp"
	"slices"
)

// register has counters for each name that some host has, and for the last maxFormer that lost theirs.
type register struct {
	byName map[string]*entry
	former int
	// clock orders the releases.
	clock uint64
}

type entry struct {
	counts   counters
	hosts    int
	released uint64
}

// remember returns a name's entry, and whether it is new. A new one counts as former.
func (r *register) remember(name string) (*entry, bool) {
	if e := r.byName[name]; e != nil {
		return e, false
	}
	if r.byName == nil {
		r.byName = map[string]*entry{}
	}
	r.former++
	r.clock++
	r.byName[name] = &entry{released: r.clock}
	return r.byName[name], true
}

func (r *register) hold(e *entry) {
	if e.hosts++; e.hosts == 1 {
		r.former--
	}
}

func (r *register) release(name string) {
	e := r.byName[name]
	if e == nil || e.hosts == 0 {
		return
	}
	if e.hosts--; e.hosts == 0 {
		r.former++
		r.clock++
		e.released = r.clock
	}
}

// trim returns the names that it has forgotten. It takes more than it must, so that it seldom has to sort.
func (r *register) trim() []string {
	if r.former <= maxFormer {
		return nil
	}
	var former []string
	for name, e := range r.byName {
		if e.hosts == 0 {
			former = append(former, name)
		}
	}
	slices.SortFunc(former, func(a, b string) int { return cmp.Compare(r.byName[a].released, r.byName[b].released) })
	r.former = maxFormer * 3 / 4
	former = former[:len(former)-r.former]
	for _, name := range former {
		delete(r.byName, name)
	}
	return former
}
