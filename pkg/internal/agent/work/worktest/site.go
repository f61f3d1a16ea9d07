// Package worktest has a site that lives in memory, for tests of an agent and for simulated fleets.
package worktest

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"lintel.dev/lintel/pkg/internal/agent/report"
	"lintel.dev/lintel/pkg/internal/apply"
	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/tally"
)

// Site is a work.Site whose API server stores what it is given, and whose one proxy serves that at once.
type Site struct {
	changed chan struct{}

	mu      sync.Mutex
	objects map[apply.Ref]*unstructured.Unstructured
	records map[string][]byte
	traffic tally.ByHost
	reasons []string
	stalled bool
}

// NewSite returns an empty site.
func NewSite() *Site {
	return &Site{changed: make(chan struct{}, 1), objects: map[apply.Ref]*unstructured.Unstructured{}, records: map[string][]byte{}, traffic: tally.ByHost{}}
}

// change also makes the controller publish.
func (s *Site) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// Serve adds to the proxy's counts.
func (s *Site) Serve(traffic tally.ByHost) { s.change(func() { s.traffic.Add(traffic) }) }

// Stall keeps the proxy from taking changes, or lets it again.
func (s *Site) Stall(stalled bool) { s.change(func() { s.stalled = stalled }) }

// Reasons returns those of the events so far.
func (s *Site) Reasons() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.reasons)
}

// Namespaced implements apply.Client.
func (*Site) Namespaced(_ context.Context, kind schema.GroupVersionKind) (bool, error) {
	return kind.Kind != "Namespace", nil
}

// Get implements apply.Client.
func (s *Site) Get(_ context.Context, ref apply.Ref, _ string) (*unstructured.Unstructured, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stored := s.objects[ref]; stored != nil {
		return stored.DeepCopy(), nil
	}
	return nil, apierrors.NewNotFound(schema.GroupResource{Group: ref.Group, Resource: ref.Kind}, ref.Name)
}

// Apply implements apply.Client. It replaces the whole object.
func (s *Site) Apply(_ context.Context, object *unstructured.Unstructured, options metav1.ApplyOptions) (*unstructured.Unstructured, error) {
	if len(options.DryRun) == 0 {
		s.change(func() { s.objects[apply.RefOf(object)] = object.DeepCopy() })
	}
	return object.DeepCopy(), nil
}

// Delete implements apply.Client.
func (s *Site) Delete(_ context.Context, stored *unstructured.Unstructured) error {
	s.change(func() { delete(s.objects, apply.RefOf(stored)) })
	return nil
}

// Home implements work.Site.
func (*Site) Home() string { return "lintel-system" }

// Records implements work.Site.
func (s *Site) Records(context.Context) (map[string][]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.records), nil
}

// Save implements work.Site.
func (s *Site) Save(ctx context.Context, bundle string, record []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() == nil {
		s.records[bundle] = slices.Clone(record)
	}
	return ctx.Err()
}

// Forget implements work.Site.
func (s *Site) Forget(_ context.Context, bundle string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.records, bundle)
	return nil
}

// Observe implements work.Site, for one caller at a time.
func (s *Site) Observe(ctx context.Context, seen func(*overview.Overview)) error {
	for {
		seen(s.overview())
		select {
		case <-ctx.Done():
			return nil
		case <-s.changed:
		case <-time.After(overview.Heartbeat):
		}
	}
}

func (s *Site) overview() *overview.Overview {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := overview.Build([]overview.Controller{{Name: "controller", Version: "simulated", Leader: true, Synced: true}},
		[]overview.Proxy{{Name: "proxy", Version: "simulated", State: overview.InSync}}, &overview.Findings{})
	o.Updated, o.Census.Objects = time.Now(), map[string]int{}
	for ref, object := range s.objects {
		o.Census.Objects[ref.Kind]++
		o.Census.Stamps.Add(object.GetAnnotations()[overview.StampAnnotation], !s.stalled)
	}
	for name, counts := range s.traffic {
		o.Traffic.Hosts = append(o.Traffic.Hosts, tally.Total{Name: name, Counts: counts})
	}
	return o
}

// Describe implements work.Site.
func (*Site) Describe(context.Context) (report.Cluster, error) {
	return report.Cluster{KubernetesVersion: "simulated"}, nil
}

// Announce implements work.Site.
func (s *Site) Announce(_ context.Context, _, _, reason, _ string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reasons = append(s.reasons, reason)
}
