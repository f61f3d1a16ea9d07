package stream

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"lintel.dev/lintel/pkg/internal/delivery/server"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/tally"
)

func TestPublish(t *testing.T) {
	client := fake.NewSimpleClientset(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: overview.ConfigMapName}})
	var proxies []overview.Proxy
	p := &publisher{configMaps: client.CoreV1().ConfigMaps(namespace), overview: func() *overview.Overview {
		if proxies == nil {
			return nil
		}
		return overview.Build(nil, proxies, &overview.Findings{})
	}}

	p.heartbeat = overview.Heartbeat

	now := time.Now()
	for _, step := range []struct {
		name    string
		after   time.Duration
		proxies []overview.Proxy
		written bool
	}{
		{"not synced", 0, nil, false},
		{"the first", lookEvery, []overview.Proxy{{State: overview.InSync}}, true},
		{"only traffic", lookEvery, []overview.Proxy{{State: overview.InSync, Requests: 5}}, false},
		{"a change of state", lookEvery, []overview.Proxy{{State: overview.Behind, Requests: 6}}, true},
		{"the heartbeat", overview.Heartbeat, []overview.Proxy{{State: overview.Behind, Requests: 7}}, true},
	} {
		client.ClearActions()
		proxies, now = step.proxies, now.Add(step.after)
		if err := p.publish(t.Context(), now); err != nil || (writes(client) != nil) != step.written {
			t.Fatalf("%s: %v, wrote %v", step.name, err, writes(client))
		}
		if !step.written {
			continue
		}
		configMap, _ := p.configMaps.Get(t.Context(), overview.ConfigMapName, metav1.GetOptions{})
		if got, err := overview.Parse(configMap.Data); err != nil || !slices.Equal(got.Proxies, proxies) || got.Updated.Unix() != now.Unix() {
			t.Errorf("%s: published %+v, %v", step.name, got, err)
		}
	}
}

func TestANewLeaderContinuesTheCounts(t *testing.T) {
	last := overview.Overview{Traffic: overview.Traffic{Hosts: []tally.Total{{Name: "shop.test", Counts: tally.Counts{Requests: 7}}}}}
	data, _ := last.Encode()
	client := fake.NewSimpleClientset(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: overview.ConfigMapName}, Data: data})
	replica := server.New("next")
	replica.Apply(model.Delta{Snapshot: true, Put: []model.Entry{model.Encode(&model.Settings{})}})
	p := &publisher{configMaps: client.CoreV1().ConfigMaps(namespace), overview: replica.Overview, restore: replica.RestoreTraffic}
	if err := p.publish(t.Context(), time.Now()); err != nil || !slices.Equal(p.published.Traffic.Hosts, last.Traffic.Hosts) {
		t.Errorf("Published %+v, %v; want %+v", p.published, err, last.Traffic)
	}
}

func TestReadyPods(t *testing.T) {
	endpoint := func(pod string, ready *bool) discoveryv1.Endpoint {
		return discoveryv1.Endpoint{TargetRef: &corev1.ObjectReference{Kind: "Pod", Name: pod}, Conditions: discoveryv1.EndpointConditions{Ready: ready}}
	}
	got := readyPods([]*discoveryv1.EndpointSlice{
		{Endpoints: []discoveryv1.Endpoint{endpoint("ready", new(true)), endpoint("draining", new(false)), {}}},
		{Endpoints: []discoveryv1.Endpoint{endpoint("ready", new(true)), endpoint("assumed", nil)}},
	})
	if want := []string{"assumed", "ready"}; !slices.Equal(got, want) {
		t.Errorf("readyPods() = %v, want %v", got, want)
	}
}
