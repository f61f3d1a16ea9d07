package upstream

import (
	"context"
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
)

const departurePoll = time.Second

// departure cancels a call whose HTTP/1 client has left. Nothing reads such a client's
// socket while it waits, so no context ends by itself.
type departure struct {
	cancel context.CancelCauseFunc

	mu    sync.Mutex
	x     *exchange.Exchange
	timer *time.Timer
}

func cancelOnDeparture(x *exchange.Exchange, cancel context.CancelCauseFunc) {
	d := &departure{cancel: cancel, x: x}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.timer = time.AfterFunc(departurePoll, d.look)
	x.OnFinish(d)
}

func (d *departure) look() {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.x == nil:
	case d.x.ClientGone():
		d.cancel(errClientGone)
	default:
		d.timer.Reset(departurePoll)
	}
}

// Finish lets go of the exchange, which is about to be used again.
func (d *departure) Finish(*exchange.Exchange) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.x = nil
	d.timer.Stop()
}
