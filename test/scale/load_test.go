//go:build linux && suite

package scale_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"
)

// load is requests that go round some targets, on one connection for each of the writers.
type load struct {
	*subject
	targets []target
}

// run sends requests until enough is true of their number, and returns that number. Every one must succeed.
func (l load) run(b *testing.B, enough func(sent int) bool) int {
	var sent atomic.Int64
	inParallel(b, writers, func(int) error {
		c := &client{address: l.address}
		defer c.close()
		for !enough(int(sent.Load())) {
			if err := c.get(l.targets[int(sent.Add(1))%len(l.targets)], 0); err != nil {
				return err
			}
		}
		return nil
	})
	return int(sent.Load())
}

func (l load) visitAll(b *testing.B) { l.run(b, func(sent int) bool { return sent >= len(l.targets) }) }

// rate returns the requests for each second of the proxy's CPU time.
func (l load) rate(b *testing.B) float64 {
	proxy := l.processes[0]
	before, end := proxy.cpuTime(b), time.Now().Add(time.Second)
	sent := l.run(b, func(int) bool { return time.Now().After(end) })
	return float64(sent) / (proxy.cpuTime(b) - before).Seconds()
}

// compareLoads returns a cell for each load: its median rate, and the median of its ratios to the first within a round.
func compareLoads(b *testing.B, loads ...load) (cells []string) {
	rates, ratios := make([][]float64, len(loads)), make([][]float64, len(loads))
	for round := range *rounds {
		for i, l := range loads {
			rates[i] = append(rates[i], l.rate(b))
			ratios[i] = append(ratios[i], rates[i][round]/rates[0][round])
		}
	}
	for i := range loads {
		cells = append(cells, fmt.Sprintf("%.0f (%.2f)", quantile(rates[i], 0.5), quantile(ratios[i], 0.5)))
	}
	return cells
}

// baseline returns a load on a proxy that has the one route of a new site, and keeps it since its controller is gone.
func (s *site) baseline(b *testing.B) load {
	u := s.startLintel(b)
	if _, served := u.awaitReady(single.targets()[0]); !served {
		b.Fatal("Lintel does not serve one route")
	}
	u.stopController(b)
	return load{u, single.targets()}
}
