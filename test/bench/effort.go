//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"time"
)

// effort is the work that a proxy did in one run.
type effort struct {
	// requests are those that reached the backend while the clocks ran.
	requests     float64
	cpu, elapsed time.Duration
	// answered counts the warm-up too.
	answered float64
}

func (e effort) perCPUSecond() float64 { return e.requests / e.cpu.Seconds() }
func (e effort) perSecond() float64    { return e.requests / e.elapsed.Seconds() }

// metered returns what the proxy did during a call.
func (s *server) metered(call func() error) (effort, error) {
	first, firstErr := s.Backend.requests()
	before, beforeErr := s.cpuTime()
	start := time.Now()
	err := call()
	last, lastErr := s.Backend.requests()
	after, afterErr := s.cpuTime()
	measured := effort{requests: last - first - 1, cpu: after - before, elapsed: time.Since(start)}
	if err == nil && measured.requests < 1 {
		err = errors.New("no request reached the backend: use an idle machine, or longer runs")
	}
	return measured, errors.Join(firstErr, beforeErr, err, lastErr, afterErr)
}

// requests returns how many the backend has had, this one included.
func (s *server) requests() (count float64, err error) {
	c, err := s.dial(false)
	if err != nil {
		return 0, err
	}
	defer c.Close()
	var page bytes.Buffer
	if _, _, err := c.get("/status", &page); err != nil {
		return 0, err
	}
	var other int
	_, err = fmt.Fscanf(&page, "Active connections: %d\nserver accepts handled requests\n %d %d %f", &other, &other, &other, &count)
	return count, err
}
