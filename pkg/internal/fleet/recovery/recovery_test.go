package recovery

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
)

var secret = []byte("shared by the replicas")

type hub map[string]*v1alpha1.Site

func (hub) Secret() ([]byte, error)           { return secret, nil }
func (h hub) Site(name string) *v1alpha1.Site { return h[name] }
func (hub) Count(context.Context, Result)     {}
func (hub) Readmit(_ context.Context, site *v1alpha1.Site) (identity.Token, error) {
	return identity.Token{Value: "token of " + site.Name}, nil
}

func newKey(t *testing.T) *identity.Key {
	key, err := identity.NewKey()
	if err != nil {
		t.Fatal(err)
	}
	return key
}

var shop = identity.Site{Name: "shop", UID: "1"}

// start serves the sites shop and revoked, which have the key, and new, which has none.
func start(t *testing.T) (url string, key *identity.Key) {
	key = newKey(t)
	sites := hub{}
	for _, name := range []string{"shop", "revoked", "new"} {
		sites[name] = &v1alpha1.Site{ObjectMeta: metav1.ObjectMeta{Name: name, UID: "1"}, Status: v1alpha1.SiteStatus{PublicKey: key.Public()}}
	}
	sites["revoked"].Spec.Revoked, sites["new"].Status.PublicKey = true, nil
	server := httptest.NewServer(NewHandler(sites))
	t.Cleanup(server.Close)
	return server.URL, key
}

func TestOnlyTheRecordedKeyOfAWelcomeSiteRecovers(t *testing.T) {
	url, key := start(t)
	for _, site := range []identity.Site{{Name: "revoked", UID: "1"}, {Name: "new", UID: "1"}, {Name: "unknown", UID: "1"}, {Name: "shop", UID: "0"}} {
		if _, err := Recover(t.Context(), url, site, key); !errors.Is(err, ErrRefused) {
			t.Errorf("%v got %v", site, err)
		}
	}
	// These must not use up the site's allowance.
	for range perSite.burst {
		if _, err := Recover(t.Context(), url, shop, newKey(t)); !errors.Is(err, ErrRefused) {
			t.Errorf("Another key got %v", err)
		}
	}
	for range perSite.burst {
		if token, err := Recover(t.Context(), url+"/", shop, key); err != nil || token.Value != "token of shop" {
			t.Fatalf("The site got %v and %v", token, err)
		}
	}
	if _, err := Recover(t.Context(), url, shop, key); err == nil || !strings.Contains(err.Error(), "429") {
		t.Errorf("Past its allowance, the site got %v", err)
	}
}

func TestANonceIsTheHubsAndFreshAndUsedOnce(t *testing.T) {
	url, key := start(t)
	prove := func(nonce string) (string, error) {
		p := proof{Site: shop, Nonce: nonce}
		p.Signature, _ = key.Sign(p.signed())
		body, _ := json.Marshal(p)
		return post(t.Context(), url+tokenPath, body)
	}
	good := makeNonce(secret, time.Now())
	if answer, err := prove(good); err != nil || strings.Contains(answer, "token of") {
		t.Fatalf("Another replica's nonce got %q and %v", answer, err)
	}
	for name, nonce := range map[string]string{
		"used": good, "respelled": good + "\n", "empty": "", "long": strings.Repeat("A", maxRequest),
		"old": makeNonce(secret, time.Now().Add(-2*nonceLifetime)), "foreign": makeNonce([]byte("other"), time.Now()),
	} {
		if _, err := prove(nonce); !errors.Is(err, ErrRefused) {
			t.Errorf("A nonce that is %s got %v", name, err)
		}
	}
}

func TestOneNetworkCannotUseUpTheEndpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(hub{})
		for range perAddress.burst {
			if !s.admits("[2001:db8::1]:1") {
				t.Fatal("A client is limited within its allowance")
			}
		}
		for range overall.burst {
			if s.admits("[2001:db8::2]:2") {
				t.Fatal("Another address of the same /64 has an allowance of its own")
			}
		}
		admitted := 0
		for i := range 250 {
			if s.admits(fmt.Sprintf("192.0.2.%d:1", i)) {
				admitted++
			}
		}
		if want := overall.burst - perAddress.burst; admitted != want {
			t.Errorf("%d other clients were admitted, want %d", admitted, want)
		}
	})
}

func TestTheAgentFollowsNoRedirect(t *testing.T) {
	url, key := start(t)
	detour := httptest.NewServer(http.RedirectHandler(url+noncePath, http.StatusTemporaryRedirect))
	defer detour.Close()
	if _, err := Recover(t.Context(), detour.URL, shop, key); err == nil || !strings.Contains(err.Error(), "307") {
		t.Errorf("Got %v", err)
	}
}

func FuzzNonce(f *testing.F) {
	f.Add(makeNonce([]byte("other"), time.Now()))
	f.Fuzz(func(t *testing.T, nonce string) {
		if isFresh(secret, nonce, time.Now()) {
			t.Error("A nonce that the hub did not make is fresh")
		}
	})
}
