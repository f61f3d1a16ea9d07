package upstream

import (
	"cmp"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/silence"
)

// Dial opens a "tcp" or "udp" socket to an endpoint of the backend, and records
// its attempts in the exchange of the session. A sealed one cannot be read as HTTP.
func (b *Backend) Dial(x *exchange.Exchange, network string, sealed bool, config *model.Stream) (*silence.Conn, error) {
	plan := plan{Transport: &Transport{Transport: model.Transport{Retry: config.Retry}}, first: len(x.Upstream.Attempts)}
	for {
		state := b.state.Load()
		if state.balancer == nil {
			return nil, errNoEndpoints
		}
		picked := state.balancer.pick(x, x.Upstream.Attempts[plan.first:])
		if !sealed {
			if err := b.manager.sidecar.checkRelay(picked.address); err != nil {
				return nil, err
			}
		}
		start := time.Now()
		socket, err := picked.dial(x.Context(), network, cmp.Or(config.ConnectTimeout, defaultConnectTimeout))
		x.Upstream.Attempts = append(x.Upstream.Attempts, exchange.Attempt{Address: picked.address, Start: start, Connect: time.Since(start)})
		if err == nil || !plan.again(x, err, len(state.endpoints)) {
			return socket, err
		}
	}
}
