package accesslog

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// debugger describes the requests of some clients in the proxy's own log. It
// leaves out the query and the values of headers, which hold credentials.
type debugger struct {
	clients []netip.Prefix
	logger  *zap.Logger
	next    exchange.Handler
}

func (d *debugger) Serve(x *exchange.Exchange) {
	if slices.ContainsFunc(d.clients, func(p netip.Prefix) bool { return p.Contains(x.Client.Addr) || p.Contains(x.Conn.Peer.Addr()) }) {
		x.OnFinish(d)
	}
	d.next.Serve(x)
}

// Finish implements exchange.Finisher.
func (d *debugger) Finish(x *exchange.Exchange) {
	var attempts []string
	for _, a := range x.Upstream.Attempts {
		attempts = append(attempts, fmt.Sprintf("%s: %d, connected after %s, header after %s, done after %s", a.Address, a.Status, a.Connect, a.Header, a.Total))
	}
	d.logger.Info("A debugged client made a request",
		zap.Stringer("client", x.Client.Addr),
		zap.Stringer("peer", x.Conn.Peer),
		zap.String("requestID", string(x.Client.RequestID)),
		zap.String("request", fmt.Sprintf("%s %s://%s%s %s", x.Request.Method, x.Client.Scheme, x.Request.Authority, x.Request.Path, x.Request.Proto)),
		zap.Strings("requestHeaders", names(&x.Request.Header)),
		zap.String("host", x.HostName),
		zap.Reflect("route", *x.Route),
		zap.String("backend", x.Upstream.Name),
		zap.String("canary", x.Upstream.Alternative),
		zap.Strings("attempts", attempts),
		zap.Int("status", x.Response.Status),
		zap.Bool("fromBackend", x.Response.FromBackend),
		zap.Strings("responseHeaders", names(&x.Response.Header)),
		zap.Duration("took", time.Since(x.Start)),
		zap.Error(x.Err),
	)
}

func names(header *exchange.Header) (names []string) {
	for _, field := range header.Fields() {
		names = append(names, string(field.Name))
	}
	return names
}
