//go:build linux && suite

package scale_test

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// BenchmarkGrowth takes one cluster from size to size, and starts each subject anew at each.
func BenchmarkGrowth(b *testing.B) {
	s, sizes := newSite(b), numbers(b, *sizesFlag)
	rates := newTable(b, "Routes", "Of them in use", "Requests per CPU-second with one route", "With all these routes")
	memory := newTable(b, "Routes", "", "MB when ready", "After the changes", "Of that, anonymous", "Peak until then", "After a request to every route")
	times := newTable(b, "Routes", "", "Ready, s", "New host: median / p99 ms (changes)", "CPU ms each", "New endpoint", "CPU ms each")
	baseline := s.baseline(b)
	memory.row("1", baseline.name, baseline.memory(b, resident), "", baseline.memory(b, anonymous), "", "")

	for i, routes := range sizes {
		s.grow(b, routes)
		size, targets := strconv.Itoa(routes), s.targets()
		for _, start := range subjects() {
			u := start(s, b)
			ready, served := u.awaitReady(targets[len(targets)-1])
			if !served {
				b.Logf("%s is not ready with %d routes. Its last output:\n%s", u.name, routes, u.processes[0].Log.Tail())
				times.row(size, u.name, tooSlow(), "", "", "", "")
				memory.row(size, u.name, "", "", "", u.memory(b, peakResident), "")
				u.stop(b)
				continue
			}
			u.settle(b)
			megabytes := []string{size, u.name, u.memory(b, resident)}
			u.profile(b, size, func() { times.row(s.timeChanges(b, u, size, u.name, fmt.Sprintf("%.1f", ready.Seconds()))...) })
			megabytes = append(megabytes, u.memory(b, resident), u.memory(b, anonymous), u.memory(b, peakResident), "")

			// Traefik tries its routes one by one, which makes a visit to all of them take minutes.
			if all := (load{u, targets}); u.name == baseline.name {
				compare := func(name string, l load) {
					if i == len(sizes)-1 && *rounds > 0 {
						u.profile(b, name, func() { rates.row(append([]string{size, name}, compareLoads(b, baseline, l)...)...) })
					}
				}
				compare("one", load{u, baseline.targets})
				all.visitAll(b)
				megabytes[len(megabytes)-1] = u.memory(b, resident)
				compare("all", all)
			}
			memory.row(megabytes...)
			u.stop(b)
		}
	}
}

// timeChanges appends the cells of two series, neither of which changes the number of routes.
func (s *site) timeChanges(b *testing.B, u *subject, cells ...string) []string {
	const name = "moving"
	host := func() app { return app(strings.ToLower(rand.Text())) }
	// The Ingress exists from the second subject on.
	if err := s.createIngress(b, ingress(name, s.apps[0], host().targets()...)); !apierrors.IsAlreadyExists(err) {
		must(b, err)
	}
	hostLatency, hostCPU := u.series(b, func(int) (target, byte, error) {
		targets := host().targets()
		return targets[0], 0, s.updateIngress(b, ingress(name, s.apps[0], targets...))
	})
	backend := 0
	endpointLatency, endpointCPU := u.series(b, func(int) (target, byte, error) {
		backend = 1 - backend
		return single.targets()[0], byte(backend), s.pointAt(b, single, backend)
	})
	must(b, s.pointAt(b, single, 0))
	return append(cells, hostLatency, hostCPU, endpointLatency, endpointCPU)
}
