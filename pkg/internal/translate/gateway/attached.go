package gateway

import (
	"hash/crc32"
	"slices"
	"strconv"

	"lintel.dev/lintel/pkg/internal/translate"
)

// countShards divides a parent's routes, so that a change to one of thousands has few counted again.
const countShards = 32

var routesByParentAndShard = indexRoutes(func(spec routeSpec, object translate.Object) []translate.Term {
	shard := crc32.ChecksumIEEE([]byte(object.GetNamespace()+"/"+object.GetName())) % countShards
	return parentTerms(spec, object.GetNamespace(), []string{strconv.Itoa(int(shard))})
})

// countUnit counts the accepted routes of one kind and shard that name a parent.
type countUnit struct {
	parent translate.Key
	kind   string
	shard  int
}

type counts map[*listener]int32

func (u countUnit) Translate(c *translate.Context) *counts {
	attached := counts{}
	for _, key := range c.Lookup(routesByParentAndShard[u.kind], termOf(u.parent, strconv.Itoa(u.shard))) {
		if rt := translate.Read(c, routeUnit(key)); rt != nil && rt.rejected.none() {
			for _, l := range rt.listeners {
				attached[l]++
			}
		}
	}
	if len(attached) == 0 {
		return nil
	}
	return &attached
}

// countAttached returns the attachedRoutes of a parent's listeners.
func countAttached(c *translate.Context, parent translate.Key, listeners []*listener) counts {
	total := counts{}
	for _, kind := range routeKinds {
		if !slices.ContainsFunc(listeners, func(l *listener) bool { return slices.Contains(l.routeKinds, kind) }) {
			continue
		}
		for shard := range countShards {
			if part := translate.Read(c, countUnit{parent, kind, shard}); part != nil {
				for l, count := range *part {
					total[l] += count
				}
			}
		}
	}
	return total
}
