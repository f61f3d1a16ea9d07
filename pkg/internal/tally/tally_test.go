package tally

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/model"
)

func TestWhereARequestIsCounted(t *testing.T) {
	var table Table
	for _, host := range []*model.Host{
		{Name: "shop.test", Aliases: []string{"www.shop.test", ".old.test", "shop.*"}},
		{Name: "*.shop.test"}, {Name: "any *.eu.shop.test", Aliases: []string{"*.eu.shop.test"}},
		{Name: "gone.shop.test"}, {Name: model.CatchAll},
	} {
		table.Hold(host)
	}
	table.Release(&model.Host{Name: "gone.shop.test"})
	table.Remember([]string{"earlier.test"})

	for _, test := range []struct{ name, servedBy, want string }{
		{"shop.test", "shop.test", "shop.test"},
		{"www.shop.test", "shop.test", "www.shop.test"},
		{"old.test", "shop.test", "old.test"},
		{"a.b.old.test", "shop.test", "*.old.test"},
		{"shop.example", "shop.test", "shop.test"},
		{"a.shop.test", "*.shop.test", "*.shop.test"},
		{"a.b.eu.shop.test", "any *.eu.shop.test", "*.eu.shop.test"},
		{"gone.shop.test", "*.shop.test", "gone.shop.test"},
		{"earlier.test", model.CatchAll, "earlier.test"},
		{"invented.test", model.CatchAll, Other},
		{"", "", Other},
		{strings.Repeat(".", 9000), "", Other},
	} {
		name := []byte(test.name)
		if allocations := testing.AllocsPerRun(1, func() { table.Count(name, test.servedBy, NotFound) }); allocations > 0 {
			t.Errorf("Counting %.20q allocates", test.name)
		}
		if got, want := table.Drain(), (ByHost{test.want: {Requests: 2, NotFound: 2}}); !maps.Equal(got, want) {
			t.Errorf("%.20q: %v, want %v", test.name, got, want)
		}
	}
}

func TestFormerNamesAreBounded(t *testing.T) {
	var table Table
	kept := &model.Host{Name: "kept.test"}
	table.Hold(kept)
	table.Hold(kept)
	table.Release(kept)
	for i := range 3 * maxFormer {
		host := &model.Host{Name: fmt.Sprint(i, ".test")}
		table.Hold(host)
		table.Release(host)
	}
	table.Publish()
	last := fmt.Sprint(3*maxFormer-1, ".test")
	for _, name := range []string{"kept.test", "0.test", last} {
		table.Count([]byte(name), "", Answered)
	}
	if got, want := slices.Sorted(maps.Keys(table.Drain())), []string{last, Other, "kept.test"}; !slices.Equal(got, want) || len(table.names.byName) > maxFormer {
		t.Errorf("Counted for %v of %d names, want %v", got, len(table.names.byName), want)
	}
}

func TestALedgerKeepsTheNamesInUse(t *testing.T) {
	ledger := NewLedger("", 8)
	for i := range 100 {
		ledger.Add(ByHost{"busy.test": {Requests: 2}, fmt.Sprint(i, ".test"): {Requests: 1}, "<": {Requests: 1}})
		ledger.MarkChanged(fmt.Sprint("changed", i), time.Now())
	}
	totals := ledger.Totals()
	if len(ledger.byName) > 8 || !slices.Contains(totals, Total{Name: "busy.test", Counts: Counts{Requests: 200}}) ||
		!slices.Contains(totals, Total{Name: Other, Counts: Counts{Requests: 100}}) {
		t.Errorf("%d names with the totals %+v", len(ledger.byName), totals)
	}
}

func BenchmarkCount(b *testing.B) {
	var table Table
	for i := range 5000 {
		table.Hold(&model.Host{Name: fmt.Sprint("host-", i, ".example.com")})
	}
	table.Publish()
	name := []byte("host-1234.example.com")
	for b.Loop() {
		table.Count(name, "", Answered)
	}
}
