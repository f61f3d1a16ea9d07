package waf

import (
	"github.com/corazawaf/coraza/v3/types"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// bodyMemory is how much of a request's body is kept off the disk.
const bodyMemory = 128 << 10

// admitRequest runs the first two phases, and answers a request that they stop.
func admitRequest(x *exchange.Exchange, tx types.Transaction) bool {
	r := &x.Request
	tx.ProcessConnection(x.Client.Addr.String(), int(x.Conn.Peer.Port()), x.Conn.Local.Addr().String(), int(x.Conn.Local.Port()))
	tx.ProcessURI(string(r.Target), r.Method, r.Proto)
	tx.SetServerName(string(r.Host))
	if !r.Header.Has("Host") && len(r.Authority) > 0 {
		tx.AddRequestHeader("Host", string(r.Authority))
	}
	for _, field := range r.Header.Fields() {
		tx.AddRequestHeader(string(field.Name), string(field.Value))
	}
	if stop(x, tx.ProcessRequestHeaders(), nil) {
		return false
	}
	if r.Body != nil && tx.IsRequestBodyAccessible() && !tx.IsRuleEngineOff() {
		if err := x.CollectBody(bodyMemory); err != nil {
			x.RefuseBody(err)
			return false
		}
		by, _, err := tx.ReadRequestBodyFrom(r.Body)
		r.RewindBody()
		if stop(x, by, err) {
			return false
		}
	}
	by, err := tx.ProcessRequestBody()
	return !stop(x, by, err)
}
