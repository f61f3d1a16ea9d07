package ratelimit

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/tenant"
)

// restAfterFailure is how long requests are spared the wait for a server that has failed.
const restAfterFailure = time.Second

// FailureMode is what happens while Redis is down.
type FailureMode string

// The failure modes.
const (
	CountLocally FailureMode = "Local"
	AdmitAll     FailureMode = "Allow"
	RefuseAll    FailureMode = "Deny"
)

// Redis is a server that a tenant names.
type Redis struct {
	Address  string `json:"address"`
	Username string `json:"username,omitempty"`
	// Secret has the password as its opaque value, and authorities that replace the system's.
	Secret    string        `json:"secret"`
	TLS       bool          `json:"tls,omitempty"`
	Timeout   time.Duration `json:"timeout"`
	OnFailure FailureMode   `json:"onFailure"`
	// AllowLocal lets the address be a loopback or link-local one.
	AllowLocal bool `json:"allowLocal,omitempty"`
}

type storeKey struct {
	Redis
	secret [sha256.Size]byte
}

// silenceLibrary stops its own log on standard error. Failures are logged here.
var silenceLibrary = sync.OnceFunc(logging.Disable)

func (r Redis) open(env filter.Env) (*store, error) {
	secret, err := env.Secret(r.Secret)
	if err != nil {
		return nil, err
	}
	silenceLibrary()
	return filter.Shared(env, storeKey{r, sha256.Sum256(slices.Concat(secret.Authorities, secret.Opaque))}, func() (*store, error) {
		return &store{timeout: r.Timeout, logger: env.Logger().With(zap.String("redis", r.Address)), Client: redis.NewClient(&redis.Options{
			Addr: r.Address, Username: r.Username, Password: string(secret.Opaque), Dialer: r.dialer(secret),
			// A retry could count a request twice.
			MaxRetries: -1, DialerRetries: 1, ContextTimeoutEnabled: true, Protocol: 2, DisableIdentity: true,
			DialTimeout: r.Timeout, ReadTimeout: r.Timeout, WriteTimeout: r.Timeout,
		})}, nil
	})
}

func (r Redis) dialer(secret *model.Secret) func(ctx context.Context, network, address string) (net.Conn, error) {
	plain := &net.Dialer{Timeout: r.Timeout}
	if !r.AllowLocal {
		plain.Control = tenant.RefuseLocal
	}
	if !r.TLS {
		return plain.DialContext
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if len(secret.Authorities) > 0 {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(secret.Authorities)
	}
	return (&tls.Dialer{NetDialer: plain, Config: config}).DialContext
}

// store is closed with its client.
type store struct {
	*redis.Client
	timeout time.Duration
	logger  *zap.Logger
	// failed is when the last call failed, or nil if it did not.
	failed atomic.Pointer[time.Time]
}

type sharedBucket struct {
	key   string
	shape shape
}

// takeScript keeps each bucket as the time at which it will be empty, in
// microseconds of the server's clock, so that the proxies' clocks do not matter.
var takeScript = redis.NewScript(`
local time = redis.call('TIME')
local now, empty = time[1] * 1e6 + time[2], {}
for i, key in ipairs(KEYS) do
	local interval, burst = tonumber(ARGV[2*i-1]), tonumber(ARGV[2*i])
	local at = math.max(now, tonumber(redis.call('GET', key)) or 0)
	if at - now > burst * interval then return i end
	empty[i] = at + interval
end
for i, key in ipairs(KEYS) do
	redis.call('SET', key, string.format('%.2f', empty[i]), 'PX', string.format('%d', (empty[i] - now) / 1000 + 1))
end
return 0`)

var errResting = errors.New("redis failed a moment ago")

// take puts a request into all buckets or none. It returns the index of one that is full, or -1.
func (s *store) take(ctx context.Context, buckets []sharedBucket) (full int, err error) {
	// After the rest, one request tries for all.
	if at := s.failed.Load(); at != nil && (time.Since(*at) < restAfterFailure || !s.failed.CompareAndSwap(at, new(time.Now()))) {
		return 0, errResting
	}
	var (
		keys      []string
		arguments []any
	)
	for _, b := range buckets {
		keys, arguments = append(keys, b.key), append(arguments, 1e6/b.shape.perSecond, b.shape.burst)
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	number, err := takeScript.Run(ctx, s.Client, keys, arguments...).Int()
	if err == nil && (number < 0 || number > len(buckets)) {
		err = fmt.Errorf("redis answered %d", number)
	}
	if err != nil && s.failed.Swap(new(time.Now())) == nil {
		s.logger.Warn("Cannot count requests in Redis", zap.Error(err))
	}
	if err == nil && s.failed.Load() != nil && s.failed.Swap(nil) != nil {
		s.logger.Info("Counting requests in Redis again")
	}
	return number - 1, err
}
