package recovery

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
	"lintel.dev/lintel/pkg/internal/lru"
)

// remembered bounds each of the server's tables.
const remembered = 1 << 14

type allowance struct {
	rate  rate.Limit
	burst int
}

var (
	overall    = allowance{100, 200}
	perAddress = allowance{20, 40}
	// perSite counts only proven requests, so a stranger cannot use up a site's.
	perSite = allowance{rate.Every(time.Minute), 5}
)

// Result is how a request ended.
type Result string

// The results.
const (
	Granted Result = "granted"
	Refused Result = "refused"
	Limited Result = "limited"
	Failed  Result = "failed"
)

// Hub is what the server needs of the hub.
type Hub interface {
	// Secret is one that all replicas share.
	Secret() ([]byte, error)
	// Site returns a Site from a cache, or nil. Strangers cause calls of it.
	Site(name string) *v1alpha1.Site
	// Readmit returns a bootstrap token for a site that has proved its key, or ErrRefused.
	Readmit(context.Context, *v1alpha1.Site) (identity.Token, error)
	// Count is told of each request but those that got a nonce.
	Count(context.Context, Result)
}

type server struct {
	hub     Hub
	overall *rate.Limiter

	mu        sync.Mutex
	addresses *lru.Cache[netip.Prefix, *rate.Limiter]
	sites     *lru.Cache[types.UID, *rate.Limiter]
	used      *lru.Cache[string, struct{}]
}

func newServer(hub Hub) *server {
	return &server{
		hub:       hub,
		overall:   rate.NewLimiter(overall.rate, overall.burst),
		addresses: lru.New[netip.Prefix, *rate.Limiter](remembered),
		sites:     lru.New[types.UID, *rate.Limiter](remembered),
		used:      lru.New[string, struct{}](remembered),
	}
}

// NewHandler returns the endpoint.
func NewHandler(hub Hub) http.Handler {
	s, mux := newServer(hub), http.NewServeMux()
	mux.Handle("POST "+noncePath, s.handle(func(_ *http.Request, secret []byte) (string, Result) { return makeNonce(secret, time.Now()), "" }))
	mux.Handle("POST "+tokenPath, s.handle(s.token))
	return mux
}

func (s *server) handle(answer func(r *http.Request, secret []byte) (string, Result)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		text, result := "", Limited
		if s.admits(r.RemoteAddr) {
			result = Failed
			if secret, err := s.hub.Secret(); err == nil {
				text, result = answer(r, secret)
			}
		}
		if result != "" {
			s.hub.Count(r.Context(), result)
		}
		w.Header().Set("Content-Type", "text/plain")
		switch result {
		case Refused:
			w.WriteHeader(http.StatusForbidden)
		case Limited:
			w.WriteHeader(http.StatusTooManyRequests)
		case Failed:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			io.WriteString(w, text) //nolint:errcheck // A client that is gone asks again.
		}
	}
}

func (s *server) token(r *http.Request, secret []byte) (string, Result) {
	var p proof
	if json.NewDecoder(io.LimitReader(r.Body, maxRequest)).Decode(&p) != nil || !isFresh(secret, p.Nonce, time.Now()) {
		return "", Refused
	}
	site := s.hub.Site(p.Site.Name)
	if site == nil || site.UID != p.Site.UID || !site.IsWelcome() {
		return "", Refused
	}
	key := identity.PublicKey(site.Status.PublicKey)
	if !key.Verify(p.signed(), p.Signature) {
		return "", Refused
	}
	if result := s.spend(p); result != Granted {
		return "", result
	}
	token, err := s.hub.Readmit(r.Context(), site)
	if errors.Is(err, ErrRefused) {
		return "", Refused
	} else if err != nil {
		return "", Failed
	}
	sealed, err := key.Seal(token)
	if err != nil {
		return "", Failed
	}
	return sealed, Granted
}

func (s *server) admits(remote string) bool {
	peer, _ := netip.ParseAddrPort(remote)
	// One IPv6 client has a whole /64.
	address := peer.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64))
	s.mu.Lock()
	defer s.mu.Unlock()
	return allow(s.addresses, network, perAddress) && s.overall.Allow()
}

// spend uses up a proof's nonce, and some of its site's allowance.
func (s *server) spend(p proof) Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.used.Get(p.Nonce) != nil {
		return Refused
	}
	if !allow(s.sites, p.Site.UID, perSite) {
		return Limited
	}
	s.used.Put(p.Nonce, struct{}{}, 1)
	return Granted
}

func allow[K comparable](limiters *lru.Cache[K, *rate.Limiter], key K, a allowance) bool {
	if limiters.Get(key) == nil {
		limiters.Put(key, rate.NewLimiter(a.rate, a.burst), 1)
	}
	return (*limiters.Get(key)).Allow()
}
