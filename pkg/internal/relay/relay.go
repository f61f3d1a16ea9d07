// Package relay joins two streams.
package relay

import (
	"errors"
	"io"
	"sync/atomic"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/silence"
)

// Most tunnels are quiet, so each direction starts with a small buffer and
// earns a large one.
const (
	smallBuffer = 2 << 10
	largeBuffer = 64 << 10
)

// Join copies both ways until both have ended, one has failed, or neither has
// moved for the idle time. It closes both streams.
func Join(client, backend exchange.Tunnel, idle time.Duration) (fromClient, toClient int64) {
	closeBoth := func() {
		_ = client.Close()
		_ = backend.Close()
	}
	defer closeBoth()
	var moved atomic.Int64
	moved.Store(int64(silence.Now()))
	ended := make(chan struct{}, 2)
	run := func(to, from exchange.Tunnel, total *int64) {
		if pump(to, from, total, &moved) != nil {
			closeBoth()
		}
		ended <- struct{}{}
	}
	go run(backend, client, &fromClient)
	go run(client, backend, &toClient)

	timer := time.NewTimer(idle)
	defer timer.Stop()
	for open := 2; open > 0; {
		select {
		case <-ended:
			open--
		case <-timer.C:
			if left := time.Duration(moved.Load()) + idle - silence.Now(); left > 0 {
				timer.Reset(left)
			} else {
				closeBoth()
			}
		}
	}
	return fromClient, toClient
}

func pump(to, from exchange.Tunnel, total *int64, moved *atomic.Int64) error {
	buffer := make([]byte, smallBuffer)
	for {
		n, err := from.Read(buffer)
		if n > 0 {
			moved.Store(int64(silence.Now()))
			if _, err := to.Write(buffer[:n]); err != nil {
				return err
			}
			*total += int64(n)
		}
		switch {
		case errors.Is(err, io.EOF):
			return to.CloseWrite()
		case err != nil:
			return err
		case n == smallBuffer && len(buffer) == smallBuffer:
			buffer = make([]byte, largeBuffer)
		}
	}
}
