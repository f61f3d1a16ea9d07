//go:build linux

package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// fixedRate, in requests a second, is one that the slowest proxy can hold.
const fixedRate = 2000

func latency(ctx context.Context, r *rig) (*table, error) {
	servers, err := r.start(ctx, contenders, variant{})
	if err != nil {
		return nil, err
	}
	runs, err := interleave(ctx, servers, *rounds, atFixedRate)
	if err != nil {
		return nil, err
	}
	t := newTable("Proxy", "Median, ms", "p99, ms")
	for i, s := range servers {
		percentile := func(p int) string {
			return fmt.Sprintf("%.2f", seriesOf(runs[i], func(sorted []time.Duration) float64 {
				return sorted[len(sorted)*p/100].Seconds() * 1000
			}).median())
		}
		t.add(s.name, percentile(50), percentile(99))
	}
	return t, nil
}

// atFixedRate returns sorted latencies. Each counts from when its request was
// due, so a proxy that stalls is charged for the requests that it held up.
func atFixedRate(ctx context.Context, proxy *server) ([]time.Duration, error) {
	total := int(duration.Seconds()) * fixedRate
	due, taken := make(chan time.Time, total), make(chan time.Duration, total)
	var clients []*client
	for range small.connections {
		c, err := proxy.dial(false)
		if err != nil {
			return nil, err
		}
		defer c.Close()
		if err := c.ask(small); err != nil {
			return nil, err
		}
		clients = append(clients, c)
	}
	work, _ := errgroup.WithContext(ctx)
	for _, c := range clients {
		work.Go(func() error {
			for start := range due {
				if err := c.ask(small); err != nil {
					return err
				}
				taken <- time.Since(start)
			}
			return nil
		})
	}
	work.Go(func() error { return pace(due, total, time.Second/fixedRate) })
	if err := work.Wait(); err != nil {
		return nil, err
	}
	latencies := make([]time.Duration, total)
	for i := range latencies {
		latencies[i] = <-taken
	}
	slices.Sort(latencies)
	return latencies, nil
}

// pace uses a timer of the kernel's, since Go's may be a millisecond late.
func pace(due chan<- time.Time, total int, period time.Duration) error {
	defer close(due)
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return err
	}
	timer := os.NewFile(uintptr(fd), "timer")
	defer timer.Close()
	every, next := unix.NsecToTimespec(period.Nanoseconds()), time.Now()
	if err := unix.TimerfdSettime(fd, 0, &unix.ItimerSpec{Interval: every, Value: every}, nil); err != nil {
		return err
	}
	for total > 0 {
		var ticks uint64
		if err := binary.Read(timer, binary.NativeEndian, &ticks); err != nil {
			return err
		}
		for range min(int(ticks), total) {
			next, total = next.Add(period), total-1
			due <- next
		}
	}
	return nil
}
