package restart

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
)

// BenchmarkReboot is a call after every pod of one namespace has started without a proxy.
func BenchmarkReboot(b *testing.B) {
	for _, workloads := range []int{100, 1000} {
		b.Run(fmt.Sprint(workloads, " workloads"), func(b *testing.B) {
			var objects [][]runtime.Object
			for i := range workloads {
				objects = append(objects, deployment(fmt.Sprint("app", i), 3), budget(fmt.Sprint("app", i), 1))
			}
			w := newWorld(b, objects...)
			r, request := w.restarter(), w.request()
			for b.Loop() {
				if report, err := r.Restart(b.Context(), request); err != nil || len(report.Workloads) != workloads {
					b.Fatalf("%d workloads, %v", len(report.Workloads), err)
				}
			}
		})
	}
}
