package gateway_test

import (
	"fmt"
	"testing"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/gateway"
)

func BenchmarkOneRoute(b *testing.B) {
	for _, shape := range []struct{ routes, hosts int }{{5000, 5000}, {2000, 1}} {
		b.Run(fmt.Sprintf("%d routes on %d hosts", shape.routes, shape.hosts), func(b *testing.B) {
			route := func(i, version int) translate.Object {
				return object(b, fmt.Sprint("HTTPRoute r", i), fmt.Sprintf(
					"parentRefs: [{name: edge}], hostnames: [h%d.test], rules: [{matches: [{path: {value: /p%d/v%d}}], %s}]", i%shape.hosts, i, version%2, to("web")))
			}
			source := translate.NewMemory()
			source.Put(object(b, "Gateway edge", "gatewayClassName: lintel, listeners: ["+plainListener+"]"))
			source.Put(ingresstest.Service("web"))
			for i := range shape.routes {
				source.Put(route(i, 0))
			}
			engine := translate.NewEngine(source, options(), gateway.Translator{})
			engine.Update()
			for version := 1; b.Loop(); version++ {
				key, _ := source.Put(route(0, version))
				if delta := engine.Update(key).Delta; len(delta.Put) != 1 {
					b.Fatalf("the delta is %v", delta)
				}
			}
		})
	}
}
