package dataplane

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net/http"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
)

const defaultHTTP2Streams = 128

var defaultLimits = model.ClientLimits{
	HeaderTimeout: time.Minute, BodyTimeout: time.Minute, SendTimeout: time.Minute, IdleTimeout: 75 * time.Second,
	Requests: 1000, LineBytes: 8 << 10, HeaderBytes: 32 << 10,
}

// global is the compiled settings.
type global struct {
	*model.Settings
	limits model.ClientLimits
	// handler runs the settings' filters, and then finds the host.
	handler exchange.Handler
	tls     *tls.Config
}

func (p *Proxy) putSettings(settings *model.Settings, env *env) {
	g := &global{Settings: settings, limits: over(settings.Client, defaultLimits)}
	last := toDestination
	if settings.Closed != "" {
		last = closed(errors.New(settings.Closed))
	}
	var err error
	if g.handler, err = env.chain(ScopeSettings, settings.Filters, last); err != nil {
		env.reject(model.Origin{}, err)
		g.handler = closed(err)
	}
	if g.tls, err = p.serverTLS(settings, env); err != nil {
		env.reject(model.Origin{}, err)
	}
	p.upstream.Configure(settings)
	p.global.Store(g)
}

var toDestination exchange.Handler = exchange.HandlerFunc(func(x *exchange.Exchange) { x.Conn.Destination.Serve(x) })

// over fills the gaps in one set of limits from another.
func over(own, base model.ClientLimits) model.ClientLimits {
	return model.ClientLimits{
		HeaderTimeout: cmp.Or(own.HeaderTimeout, base.HeaderTimeout),
		BodyTimeout:   cmp.Or(own.BodyTimeout, base.BodyTimeout),
		SendTimeout:   cmp.Or(own.SendTimeout, base.SendTimeout),
		IdleTimeout:   cmp.Or(own.IdleTimeout, base.IdleTimeout),
		Requests:      cmp.Or(own.Requests, base.Requests),
		LineBytes:     cmp.Or(own.LineBytes, base.LineBytes),
		HeaderBytes:   cmp.Or(own.HeaderBytes, base.HeaderBytes),
	}
}

// closed answers 503 in place of what could not, or must not, be served.
func closed(reason error) exchange.Handler {
	return exchange.HandlerFunc(func(x *exchange.Exchange) { x.Fail(http.StatusServiceUnavailable, reason) })
}
