package ingress

import (
	"errors"
	"slices"
	"testing"

	"k8s.io/client-go/kubernetes/fake"

	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/test/traffic"
)

func TestTheFirstDeliveryIsWhole(t *testing.T) {
	f := newFixture(t, fake.NewSimpleClientset(), translate.DefaultOptions())
	f.apply(ingress("web", withTLS))
	if len(f.proxy.deltas) > 0 || f.translation.Ready() == nil || !f.wanted.Has(secretKey) {
		t.Fatalf("Before the Secret came: delivered %d, ready %v, wanted %v", len(f.proxy.deltas), f.translation.Ready(), f.wanted)
	}

	f.apply(tlsSecret(traffic.NewAuthority(t).Issue(t, "shop.test")))
	if len(f.proxy.deltas) != 1 || !f.proxy.deltas[0].Snapshot || f.translation.Ready() != nil || !slices.Contains(f.enqueued, webKey) {
		t.Fatalf("After it came: delivered %d, ready %v, enqueued %v", len(f.proxy.deltas), f.translation.Ready(), f.enqueued)
	}
	for _, kind := range []model.Kind{model.KindSettings, model.KindListener, model.KindHost, model.KindBackend, model.KindSecret} {
		if !slices.ContainsFunc(f.proxy.deltas[0].Put, func(e model.Entry) bool { return e.Key.Kind == kind }) {
			t.Errorf("The snapshot has no %s", kind)
		}
	}
}

func TestAMissingSecretHoldsNothingUp(t *testing.T) {
	for _, reason := range []error{translate.ErrNotFound, errors.New("forbidden")} {
		f := newFixture(t, fake.NewSimpleClientset(), translate.DefaultOptions())
		f.apply(ingress("web", withTLS))
		f.step(feed.Change{Key: secretKey, Err: reason})
		f.expect(webKey, writesStatus, unresolved, syncs)
	}
}

func TestOnlyWhatChangedIsDelivered(t *testing.T) {
	f := newFixture(t, fake.NewSimpleClientset(), translate.DefaultOptions())
	f.apply(ingress("web"))
	f.proxy.deltas = nil

	f.apply(ingress("web", at(ourIP)))
	if len(f.proxy.deltas) > 0 {
		t.Fatalf("A change of status delivered %v", f.proxy.deltas)
	}
	slice := webEndpoints()
	slice.Endpoints[0].Addresses = []string{"192.0.2.10"}
	key, _ := translate.KeyOf(slice)
	f.step(feed.Change{Key: key, Object: slice})
	if d := f.proxy.deltas; len(d) != 1 || d[0].Snapshot || len(d[0].Put) != 1 || d[0].Put[0].Key.Kind != model.KindBackend {
		t.Fatalf("A change of endpoints delivered %v, want one backend", d)
	}
}

func TestAReleasedSecretLeavesMemory(t *testing.T) {
	secret := tlsSecret(traffic.NewAuthority(t).Issue(t, "shop.test"))
	f := newFixture(t, fake.NewSimpleClientset(), translate.DefaultOptions())
	f.apply(ingress("web", withTLS))
	f.apply(secret)
	f.apply(ingress("web"))
	// A fetch that was under way.
	f.apply(secret)
	if held := f.translation.Memory.Keys(translate.Secret); len(held) > 0 || f.wanted.Len() > 0 {
		t.Errorf("Still holding %v and following %v", held, f.wanted)
	}
}
