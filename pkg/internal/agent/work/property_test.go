package work

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	fleet "lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/tally"
)

// dyingSite takes a number of writes and then none, as if its agent had been killed at that point.
type dyingSite struct {
	Site
	mu   sync.Mutex
	left int
}

func (s *dyingSite) write(do func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.left--; s.left < 0 {
		return errors.New("killed")
	}
	return do()
}

func (s *dyingSite) Apply(ctx context.Context, object *unstructured.Unstructured, options metav1.ApplyOptions) (stored *unstructured.Unstructured, err error) {
	err = s.write(func() error {
		stored, err = s.Site.Apply(ctx, object, options)
		return err
	})
	return stored, err
}

func (s *dyingSite) Delete(ctx context.Context, stored *unstructured.Unstructured) error {
	return s.write(func() error { return s.Site.Delete(ctx, stored) })
}

func (s *dyingSite) Save(ctx context.Context, bundle string, record []byte) error {
	return s.write(func() error { return s.Site.Save(ctx, bundle, record) })
}

// Whichever write is the agent's last, a good revision stays, a bad one goes, and nothing is left over.
func TestAnAgentMayDieAtAnyWrite(t *testing.T) {
	for seed := range uint64(12) {
		scenario(t, fmt.Sprint("seed ", seed), func(f *fixture) {
			random := rand.New(rand.NewPCG(seed, 0))
			f.establish(both())
			good, goodA, goodB := int64(1), "web", "web"
			for number := int64(2); number < 8; number++ {
				a, b, traffic := fmt.Sprint("a", number), "", healthy
				manifests := []string{route("a", a)}
				if random.IntN(2) == 0 {
					b = fmt.Sprint("b", number)
					manifests = append(manifests, route("b", b))
				}
				phase, reason := fleet.AssignmentFailed, errorsRose
				if random.IntN(2) == 0 {
					phase, reason, good, goodA, goodB = fleet.AssignmentServing, "", number, a, b
				} else {
					traffic = failing
				}
				request := revision(number, manifests...)
				request.Issued = metav1.NowMicro()
				live := func(site Site) {
					f.stop()
					f.start(site)
					f.ask(request)
					if f.serviceOf("a") == a {
						f.serve(tally.ByHost{"a.test": traffic})
					}
				}
				for range 2 {
					live(&dyingSite{Site: f.site, left: random.IntN(14)})
				}
				live(f.site)
				f.wait(soak + 20*time.Second)
				f.expect(phase, reason, good)
				f.expectRoutes(goodA, goodB)
			}
		})
	}
}
