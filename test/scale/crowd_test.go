//go:build linux && suite

package scale_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
)

// crowded returns one of the Ingresses that share a host, and a request for it. Every other one has a pattern and a rewrite.
func crowded(i int, version string) (*networkingv1.Ingress, target) {
	t := target{"crowd.shop.test", fmt.Sprintf("/team-%d/%s", i, version)}
	object := ingress(fmt.Sprint("crowd-", i), single, t)
	if i%2 == 0 {
		path := &object.Spec.Rules[0].HTTP.Paths[0]
		path.Path, path.PathType = t.path+"/items/([0-9]+)(/|$)(.*)", new(networkingv1.PathTypeImplementationSpecific)
		object.Annotations["nginx.ingress.kubernetes.io/rewrite-target"] = "/$1/$3"
		object.Annotations["traefik.ingress.kubernetes.io/router.pathmatcher"] = "PathRegexp"
		t.path += "/items/42/price"
	}
	return object, t
}

// BenchmarkCrowd puts many routes on one host.
func BenchmarkCrowd(b *testing.B) {
	s := newSite(b)
	results := newTable(b, "", "Ready, s", "New path: median / p99 ms (changes)", "CPU ms each", "MB after the changes",
		"Requests per CPU-second: Lintel with one route", "On all routes in turn")
	baseline, targets := s.baseline(b), make([]target, *crowd)
	inParallel(b, *crowd, func(i int) error {
		var object *networkingv1.Ingress
		object, targets[i] = crowded(i, "first")
		return s.createIngress(b, object)
	})
	for _, start := range subjects() {
		u := start(s, b)
		ready, served := u.awaitReady(targets[len(targets)-1])
		if !served {
			results.row(u.name, tooSlow())
			u.stop(b)
			continue
		}
		u.settle(b)
		cells := []string{u.name, fmt.Sprintf("%.1f", ready.Seconds())}
		u.profile(b, "crowd", func() {
			latency, cpu := u.series(b, func(i int) (target, byte, error) {
				var object *networkingv1.Ingress
				i %= *crowd
				object, targets[i] = crowded(i, strings.ToLower(rand.Text()))
				return targets[i], 0, s.updateIngress(b, object)
			})
			cells = append(cells, latency, cpu, u.memory(b, resident))
		})
		if *rounds > 0 {
			u.profile(b, "crowd-load", func() { cells = append(cells, compareLoads(b, baseline, load{u, targets})...) })
		}
		results.row(cells...)
		u.stop(b)
	}
}
