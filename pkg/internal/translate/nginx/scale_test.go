package nginx_test

import (
	"fmt"
	"net/netip"
	"runtime"
	"testing"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx"
)

// shapes are ways to have many routes. Each gives the rule of Ingress i, in two versions.
var shapes = []struct {
	name        string
	ingresses   int
	annotations Values
	rule        string
}{
	{"5000 hosts", 5000, nil, "h%[1]d.test Prefix /v%[2]d web%[1]d"},
	{"5000 hosts on one Service", 5000, nil, "h%[1]d.test Prefix /v%[2]d web0"},
	{"2000 paths on one host", 2000, nil, "shop.test Prefix /p%[1]d/v%[2]d web%[1]d"},
	{"2000 patterns on one host", 2000, Values{"rewrite-target": "/$2"}, "shop.test ImplementationSpecific /p%[1]d/v%[2]d(/|$)(.*) web%[1]d"},
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func BenchmarkTranslate(b *testing.B) {
	slice := func(i, version int) translate.Object {
		return ingresstest.Slice(fmt.Sprint("web", i), 0, netip.AddrPortFrom(netip.IPv6Loopback(), uint16(1+version%2)))
	}
	for _, shape := range shapes {
		ingress := func(i, version int) translate.Object {
			return ingresstest.Ingress(fmt.Sprint("i", i), shape.annotations, fmt.Sprintf(shape.rule, i, version%2))
		}
		source := translate.NewMemory()
		for i := range shape.ingresses {
			source.Put(ingress(i, 0))
			source.Put(ingresstest.Service(fmt.Sprint("web", i)))
			source.Put(slice(i, 0))
		}
		b.Run(shape.name+"/from nothing", func(b *testing.B) {
			var engine *translate.Engine
			for b.Loop() {
				engine = translate.NewEngine(source, ingresstest.Options(), nginx.Translator{})
				engine.Update()
			}
			with := liveHeap()
			runtime.KeepAlive(engine)
			engine = nil //nolint:wastedassign // The collector reads it.
			b.ReportMetric((with-liveHeap())/1e6, "MB-kept")
		})
		for name, object := range map[string]func(i, version int) translate.Object{"one Ingress": ingress, "one endpoint": slice} {
			b.Run(shape.name+"/"+name, func(b *testing.B) {
				source.Put(object(0, 0))
				f := follow(source, ingresstest.Options())
				for version := 1; b.Loop(); version++ {
					if result := f.put(object(0, version)); len(result.Delta.Put) != 1 {
						b.Fatalf("the delta is %v", deltaKeys(result))
					}
				}
			})
		}
	}
}
