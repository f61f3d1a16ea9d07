package accesslog

import (
	"cmp"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/filter"
)

const (
	defaultBatchBytes = 64 << 10
	defaultDelay      = 100 * time.Millisecond
	// maxPending bounds the lines that wait for a destination.
	maxPending = 8 << 20
	// maxKept bounds the memory that is kept from one batch for the next.
	maxKept = 1 << 20
	// drainTimeout bounds the wait for a stuck destination on exit.
	drainTimeout = 5 * time.Second
)

// batch is whole lines, and where each ends.
type batch struct {
	text []byte
	ends []int
}

// sink collects lines and writes them from a timer. It holds neither a
// goroutine nor a file between batches, so it still serves the requests that
// end after it is drained, and follows a file that was rotated.
type sink struct {
	write      func(batch) error
	batchBytes int
	delay      time.Duration
	dropped    prometheus.Counter
	logger     *zap.Logger

	mutex   sync.Mutex
	pending batch
	timer   *time.Timer

	// writing keeps the batches in order, and guards the fields below it.
	writing sync.Mutex
	spare   batch
	failing bool
}

func sharedSink(env filter.Env, to Destination) (*sink, error) {
	dropped, err := filter.Counters(env, prometheus.CounterOpts{
		Name: "lintel_access_log_dropped_lines_total",
		Help: "Access log lines lost because their destination failed or could not keep up.",
	})
	if err != nil {
		return nil, err
	}
	return filter.Shared(env, to, func() (*sink, error) {
		return newSink(to, env.Stdout(), dropped.WithLabelValues(), env.Logger()), nil
	})
}

func newSink(to Destination, stdout io.Writer, dropped prometheus.Counter, logger *zap.Logger) *sink {
	return &sink{
		write:      to.writer(stdout),
		batchBytes: min(cmp.Or(to.BatchBytes, defaultBatchBytes), maxPending/2),
		delay:      cmp.Or(to.Delay, defaultDelay),
		dropped:    dropped,
		logger:     logger,
	}
}

func (s *sink) add(line []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	before := len(s.pending.text)
	after := before + len(line)
	if after > maxPending {
		s.dropped.Inc()
		return
	}
	s.pending.text, s.pending.ends = append(s.pending.text, line...), append(s.pending.ends, after)
	// Each batch sets the timer twice at most, so a stuck write holds up few goroutines.
	switch {
	case before < s.batchBytes && after >= s.batchBytes:
		s.flushIn(0)
	case before == 0:
		s.flushIn(s.delay)
	}
}

func (s *sink) flushIn(delay time.Duration) {
	if s.timer == nil {
		s.timer = time.AfterFunc(delay, s.flush)
	} else {
		s.timer.Reset(delay)
	}
}

func (s *sink) flush() {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mutex.Lock()
	full := s.pending
	s.pending = s.spare
	s.mutex.Unlock()

	if len(full.ends) > 0 {
		s.report(s.write(full), len(full.ends))
	}
	s.spare = batch{}
	if cap(full.text) <= max(maxKept, 2*s.batchBytes) {
		s.spare = batch{full.text[:0], full.ends[:0]}
	}
}

// report logs the start of an outage, and not each batch of it.
func (s *sink) report(err error, lines int) {
	if err != nil {
		s.dropped.Add(float64(lines))
		if !s.failing {
			s.logger.Error("Cannot write the access log; its lines are dropped until that changes", zap.Error(err))
		}
	}
	s.failing = err != nil
}

// Drain implements filter.Drainer: it writes the lines that are waiting.
func (s *sink) Drain() error {
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.flush()
	}()
	select {
	case <-done:
		return nil
	case <-time.After(drainTimeout):
		return errors.New("the destination of the access log is stuck; its last lines are lost")
	}
}
