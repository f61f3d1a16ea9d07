package report

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	fleet "lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	typedfleet "lintel.dev/lintel/pkg/client/fleet/clientset/versioned/typed/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/overview"
)

func TestState(t *testing.T) {
	now := time.Now()
	build := func(age time.Duration, states ...overview.State) *overview.Overview {
		proxies := make([]overview.Proxy, len(states))
		for i, state := range states {
			proxies[i] = overview.Proxy{Name: fmt.Sprintf("%03d", i), State: state}
		}
		o := overview.Build(nil, proxies, &overview.Findings{})
		o.Updated = now.Add(-age)
		return o
	}
	for o, want := range map[*overview.Overview]fleet.EdgeState{
		nil: fleet.EdgeAbsent, build(0): fleet.EdgeDegraded, build(0, overview.InSync): fleet.EdgeInSync, build(time.Hour, overview.InSync): fleet.EdgeSilent,
	} {
		if got := Make(Cluster{}, o, now).State; got != want {
			t.Errorf("%+v: %s, want %s", o, got, want)
		}
	}
	many := Make(Cluster{}, build(0, append(slices.Repeat([]overview.State{overview.InSync}, 99), overview.Behind)...), now)
	if many.State != fleet.EdgeDegraded || len(many.Proxies) != maxProxies || many.Proxies[0].Name != "099" || many.ProxiesTotal != 100 {
		t.Errorf("With one of 100 proxies behind: %+v", many)
	}
}

// storedSite keeps a report as JSON, as a hub does.
type storedSite struct {
	typedfleet.SiteInterface
	report *fleet.SiteReport
	writes int
}

func (s *storedSite) Get(context.Context, string, metav1.GetOptions) (*fleet.Site, error) {
	return &fleet.Site{Status: fleet.SiteStatus{Report: s.report}}, nil
}

func (s *storedSite) Patch(_ context.Context, _ string, _ types.PatchType, patch []byte, _ metav1.PatchOptions, _ ...string) (*fleet.Site, error) {
	var operations []struct {
		Value *fleet.SiteReport `json:"value"`
	}
	err := json.Unmarshal(patch, &operations)
	s.report, s.writes = operations[0].Value, s.writes+1
	return nil, err
}

func TestOnlyAChangeIsWritten(t *testing.T) {
	site, version, expiry, requests := &storedSite{}, "v1", time.Now(), uint64(0)
	for _, step := range []struct {
		name   string
		change func()
		writes int
	}{
		{"the first report", func() {}, 1},
		{"a restart", func() {}, 1},
		{"an upgrade", func() { version = "v2" }, 2},
	} {
		step.change()
		r := Reporter{
			Sites:    site,
			Describe: func(context.Context) (Cluster, error) { return Cluster{KubernetesVersion: version}, nil },
			Overview: func() *overview.Overview {
				requests++
				o := overview.Build(nil, []overview.Proxy{{State: overview.InSync, Requests: requests}}, &overview.Findings{})
				o.Updated, o.Census = time.Now(), overview.Census{Objects: map[string]int{"Ingress": 1, "Gateway": 2}, Certificate: &overview.Certificate{NotAfter: expiry}}
				return o
			},
		}
		for range 3 * trustFor {
			if err := r.report(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		if site.writes != step.writes {
			t.Errorf("After %s: %d writes, want %d", step.name, site.writes, step.writes)
		}
		kept := site.report
		site.report = nil
		for range trustFor {
			_ = r.report(t.Context())
		}
		if site.report == nil {
			t.Fatal("A hub that lost the report does not get it again")
		}
		site.report, site.writes = kept, step.writes
	}
}
