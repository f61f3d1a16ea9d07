package v1alpha1

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SetDefaults fills in what the fields' comments promise. It implements apis.Defaultable.
func (p *RoutePolicy) SetDefaults(context.Context) {
	p.Spec.defaultAuthentication()
	p.Spec.defaultTraffic()
}

func (s *RoutePolicySpec) defaultAuthentication() {
	if a := s.BasicAuth; a != nil {
		a.Realm = cmp.Or(a.Realm, "Restricted")
	}
	if a := s.ExternalAuth; a != nil {
		a.Timeout = cmp.Or(a.Timeout, duration(5*time.Second))
	}
	if a := s.APIKey; a != nil {
		a.Header = cmp.Or(a.Header, "X-API-Key")
	}
	if a := s.JWT; a != nil && len(a.Algorithms) == 0 {
		a.Algorithms = []string{"RS256", "ES256"}
	}
	if a := s.OIDC; a != nil {
		a.CallbackPath, a.LogoutPath = cmp.Or(a.CallbackPath, "/oauth2/callback"), cmp.Or(a.LogoutPath, "/oauth2/logout")
		if len(a.Scopes) == 0 {
			a.Scopes = []string{"profile", "email"}
		}
	}
}

func (s *RoutePolicySpec) defaultTraffic() {
	if w := s.WAF; w != nil {
		w.Mode, w.CoreRules = cmp.Or(w.Mode, WAFBlock), cmp.Or(w.CoreRules, new(true))
	}
	if r := s.RateLimit; r != nil {
		for i := range r.Limits {
			// Burst stays unset, so that it follows a later change of Requests.
			r.Limits[i].Per = cmp.Or(r.Limits[i].Per, duration(time.Second))
		}
		if redis := r.Redis; redis != nil {
			redis.Timeout, redis.OnFailure = cmp.Or(redis.Timeout, duration(250*time.Millisecond)), cmp.Or(redis.OnFailure, RedisFailureLocal)
		}
	}
	if c := s.Compression; c != nil {
		c.MinBytes = cmp.Or(c.MinBytes, new(int32(256)))
		if len(c.Types) == 0 {
			c.Types = []string{
				"text/html", "text/css", "text/plain", "text/xml", "text/javascript",
				"application/javascript", "application/json", "application/xml", "image/svg+xml",
			}
		}
	}
	if b := s.CircuitBreaker; b != nil {
		b.Failures, b.OpenFor = cmp.Or(b.Failures, new(int32(5))), cmp.Or(b.OpenFor, duration(10*time.Second))
	}
	if h := s.HealthCheck; h != nil {
		h.Interval, h.Timeout = cmp.Or(h.Interval, duration(10*time.Second)), cmp.Or(h.Timeout, duration(2*time.Second))
		h.Failures, h.Successes = cmp.Or(h.Failures, new(int32(3))), cmp.Or(h.Successes, new(int32(1)))
	}
}

func duration(d time.Duration) *metav1.Duration { return &metav1.Duration{Duration: d} }
