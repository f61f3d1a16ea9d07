package upstream

import (
	"bytes"
	"cmp"
	"crypto/md5" //nolint:gosec // ingress-nginx's cookie format, not a protection
	"encoding/hex"
	"fmt"
	"net/http"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
)

// keyDraws bounds the search for a key whose endpoint is fit.
const keyDraws = 20

// affinity pins a client to an endpoint by a cookie.
type affinity struct {
	*model.CookieAffinity
	endpoints []*endpoint
	// Persistent cookies use byKey and keys, and others the ring.
	ring  ring
	byKey map[string]*endpoint
	keys  map[*endpoint]string
}

func newAffinity(config *model.CookieAffinity, state *backendState) *affinity {
	a := &affinity{CookieAffinity: config, endpoints: state.endpoints}
	if !config.Persistent {
		var addresses []string
		for _, target := range state.endpoints {
			addresses = append(addresses, target.address)
		}
		a.ring = newRing(addresses)
		return a
	}
	a.byKey, a.keys = map[string]*endpoint{}, map[*endpoint]string{}
	for _, target := range state.endpoints {
		sum := md5.Sum([]byte(state.label + target.address)) //nolint:gosec // see the import
		key := hex.EncodeToString(sum[:])
		a.byKey[key], a.keys[target] = target, key
	}
	return a
}

func (a *affinity) pick(x *exchange.Exchange, tried []exchange.Attempt) choice {
	cookie, _ := x.Request.Cookie(a.Name)
	if key, _, _ := bytes.Cut(cookie, []byte{'|'}); len(key) > 0 && (len(tried) == 0 || !a.ChangeOnFailure) {
		if !a.Persistent {
			return choice{endpoint: a.endpoints[a.ring.find(key)]}
		}
		if pinned := a.byKey[string(key)]; pinned != nil {
			return choice{endpoint: pinned}
		}
	}
	if a.Persistent {
		target := firstFit(a.endpoints, randomIndex(len(a.endpoints)), tried)
		return choice{target, a.keys[target]}
	}
	var drawn choice
	for range keyDraws {
		drawn.cookieKey = fmt.Sprintf("%d.%d.%d", time.Now().Unix(), randomIndex(1e6), randomIndex(1e6))
		drawn.endpoint = a.endpoints[a.ring.find([]byte(drawn.cookieKey))]
		if !wasTried(tried, drawn.endpoint) && !drawn.ejected() {
			break
		}
	}
	return drawn
}

// issue sets the cookie, unless the backend sets one of that name itself.
func (a *affinity) issue(x *exchange.Exchange, key string) {
	for own := range x.Response.Header.Values("Set-Cookie") {
		if bytes.HasPrefix(own, []byte(a.Name+"=")) {
			return
		}
	}
	cookie := fmt.Appendf(nil, "%s=%s|%s", a.Name, key, a.Tag)
	if a.Expires != nil {
		cookie = fmt.Appendf(cookie, "; Expires=%s", time.Now().Add(*a.Expires).UTC().Format(http.TimeFormat))
	}
	if a.MaxAge != nil {
		cookie = fmt.Appendf(cookie, "; Max-Age=%d", int64(a.MaxAge.Seconds()))
	}
	if a.Domain != "" {
		cookie = fmt.Appendf(cookie, "; Domain=%s", a.Domain)
	}
	cookie = fmt.Appendf(cookie, "; Path=%s", cmp.Or(a.Path, x.Route.Path, "/"))
	if a.Secure || x.Conn.TLS != nil {
		cookie = append(cookie, "; Secure"...)
	}
	cookie = append(cookie, "; HttpOnly"...)
	withheld := a.ConditionalSameSite && a.SameSite == "None" && rejectsSameSiteNone(x.Request.Header.Get("User-Agent"))
	if a.SameSite != "" && !withheld {
		cookie = fmt.Appendf(cookie, "; SameSite=%s", a.SameSite)
	}
	x.Response.Header.Add("Set-Cookie", cookie)
}

// rejectsSameSiteNone knows Chrome 40 to 69, iOS 12 and Safari on macOS 10.14.
func rejectsSameSiteNone(agent []byte) bool {
	has := func(text string) bool { return bytes.Contains(agent, []byte(text)) }
	return has("Chrome/4") || has("Chrome/5") || has("Chrome/6") || has("CPU iPhone OS 12") || has("iPad; CPU OS 12") ||
		has("Macintosh") && has("Intel Mac OS X 10_14") && has("Safari") && !has("Chrome")
}
