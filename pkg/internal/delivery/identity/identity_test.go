package identity_test

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"lintel.dev/lintel/pkg/internal/delivery/deliverytest"
	"lintel.dev/lintel/pkg/internal/delivery/identity"
)

func reasonOf(err error) identity.Reason {
	if refusal, ok := errors.AsType[*identity.RefusalError](err); ok {
		return refusal.Reason
	}
	return ""
}

func newVerifier(fetch func(context.Context) ([]byte, error)) *identity.Verifier {
	return &identity.Verifier{Keys: identity.NewKeys(fetch), GroupOf: func(account identity.Account) (string, error) {
		if account != (identity.Account{Namespace: deliverytest.Namespace, Name: deliverytest.Account}) {
			return "", identity.ErrNotAProxy
		}
		return "group", nil
	}}
}

func TestVerify(t *testing.T) {
	cluster := deliverytest.NewCluster(t)
	verifier := newVerifier(cluster.KeySet)
	expiry := time.Now().Add(time.Hour).Truncate(time.Second)
	good := cluster.Token(t, deliverytest.Claims{Pod: "pod", Node: "node", Expiry: expiry})
	want := identity.Proxy{Group: "group", Pod: "pod", Node: "node", Expiry: expiry}
	if got, err := verifier.Verify(t.Context(), good); err != nil || got != want {
		t.Errorf("Verify() = %+v, %v; want %+v", got, err, want)
	}

	parts := strings.Split(good, ".")
	stranger := strings.Split(cluster.Token(t, deliverytest.Claims{Account: "default"}), ".")
	for name, test := range map[string]struct {
		token string
		want  identity.Reason
	}{
		"empty":             {"", identity.NoToken},
		"not a token":       {"hello", identity.BadSignature},
		"unsigned":          {base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + parts[1] + ".", identity.BadSignature},
		"edited":            {stranger[0] + "." + parts[1] + "." + stranger[2], identity.BadSignature},
		"another cluster":   {deliverytest.NewCluster(t).Token(t, deliverytest.Claims{}), identity.BadSignature},
		"another audience":  {cluster.Token(t, deliverytest.Claims{Audience: "api"}), identity.WrongAudience},
		"expired":           {cluster.Token(t, deliverytest.Claims{Expiry: time.Now().Add(-time.Second)}), identity.Expired},
		"not yet valid":     {cluster.Token(t, deliverytest.Claims{NotBefore: time.Now().Add(10 * time.Minute)}), identity.Expired},
		"another account":   {cluster.Token(t, deliverytest.Claims{Account: "lintel-controller"}), identity.WrongAccount},
		"another namespace": {cluster.Token(t, deliverytest.Claims{Namespace: "tenant"}), identity.WrongAccount},
	} {
		if _, err := verifier.Verify(t.Context(), test.token); reasonOf(err) != test.want {
			t.Errorf("%s: Verify() = %v, want a refusal for %q", name, err, test.want)
		}
	}
}

func TestKeysOutlastAnOutageAndFollowARotation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second := deliverytest.NewCluster(t), deliverytest.NewCluster(t)
		var signing atomic.Pointer[deliverytest.Cluster]
		var fetches, outages atomic.Int32
		verifier := newVerifier(func(ctx context.Context) ([]byte, error) {
			fetches.Add(1)
			if cluster := signing.Load(); cluster != nil {
				return cluster.KeySet(ctx)
			}
			return nil, errors.New("the API server is away")
		})
		verify := func(cluster *deliverytest.Cluster) error {
			_, err := verifier.Verify(t.Context(), cluster.Token(t, deliverytest.Claims{}))
			return err
		}
		go verifier.Keys.Run(t.Context(), func(error) { outages.Add(1) })

		synctest.Wait()
		if err := verify(first); !errors.Is(err, identity.ErrNoKeys) {
			t.Errorf("With no keys: %v, want ErrNoKeys", err)
		}
		signing.Store(first)
		time.Sleep(time.Minute)
		signing.Store(nil)
		time.Sleep(time.Hour)
		if err := verify(first); err != nil || outages.Load() != 2 {
			t.Errorf("In the second outage: %v, with %d outages reported", err, outages.Load())
		}

		signing.Store(first)
		time.Sleep(time.Minute)
		signing.Store(second)
		if err := verify(second); err != nil {
			t.Errorf("With a key that is new: %v", err)
		}
		before := fetches.Load()
		for range 100 {
			if err := verify(first); reasonOf(err) != identity.BadSignature {
				t.Fatalf("With a key that was withdrawn: %v", err)
			}
		}
		if got := fetches.Load() - before; got > 0 {
			t.Errorf("Unknown keys caused %d fetches right after one", got)
		}
	})
}
