package lru

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestCacheAgreesWithAList(t *testing.T) {
	type item struct{ key, value, cost int }
	rapid.Check(t, func(t *rapid.T) {
		const capacity = 10
		cache, oldestFirst := New[int, int](capacity), []item{}
		take := func(key int) (found *item) {
			if i := slices.IndexFunc(oldestFirst, func(it item) bool { return it.key == key }); i >= 0 {
				found, oldestFirst = new(oldestFirst[i]), slices.Concat(oldestFirst[:i], oldestFirst[i+1:])
			}
			return found
		}
		total := func() (cost int) {
			for _, it := range oldestFirst {
				cost += it.cost
			}
			return cost
		}
		keys := rapid.IntRange(0, 7)
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				it := item{keys.Draw(t, "key"), rapid.Int().Draw(t, "value"), rapid.IntRange(1, capacity+1).Draw(t, "cost")}
				cache.Put(it.key, it.value, it.cost)
				if take(it.key); it.cost <= capacity {
					oldestFirst = append(oldestFirst, it)
				}
				for total() > capacity {
					oldestFirst = oldestFirst[1:]
				}
			},
			"get": func(t *rapid.T) {
				key := keys.Draw(t, "key")
				got, want := cache.Get(key), take(key)
				if (got == nil) != (want == nil) || got != nil && *got != want.value {
					t.Fatalf("Get(%d) = %v, want %v", key, got, want)
				}
				if want != nil {
					oldestFirst = append(oldestFirst, *want)
				}
			},
			"prune": func(*rapid.T) {
				cache.Prune(1, func(value int) bool { return value < 0 })
				if len(oldestFirst) > 0 && oldestFirst[0].value < 0 {
					oldestFirst = oldestFirst[1:]
				}
			},
			"": func(t *rapid.T) {
				if cache.Len() != len(oldestFirst) {
					t.Fatalf("Len() = %d, want %d", cache.Len(), len(oldestFirst))
				}
			},
		})
	})
}
