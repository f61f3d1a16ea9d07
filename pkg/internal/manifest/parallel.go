package manifest

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel applies work to every input on all cores, and keeps the order.
func inParallel[In, Out any](inputs []In, work func(In) Out) []Out {
	outputs := make([]Out, len(inputs))
	var (
		next    atomic.Int64
		workers sync.WaitGroup
	)
	drain := func() {
		for i := next.Add(1) - 1; i < int64(len(inputs)); i = next.Add(1) - 1 {
			outputs[i] = work(inputs[i])
		}
	}
	for range min(runtime.GOMAXPROCS(0), len(inputs)) - 1 {
		workers.Go(drain)
	}
	drain()
	workers.Wait()
	return outputs
}
