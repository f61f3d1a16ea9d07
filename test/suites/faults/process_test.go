//go:build linux && suite

package faults

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
	"lintel.dev/lintel/test/traffic"
)

// process is a running program, whose use of the machine can be read.
type process struct {
	*program.Process
	pid int
	// health and profiler are ports on loopback.
	health, profiler string
}

// startProcess gives the program its ports. The flag for that of its profiler differs between programs.
func startProcess(t *testing.T, cmd *exec.Cmd, profilerFlag string) *process {
	t.Helper()
	p := &process{health: newPort(), profiler: newPort()}
	cmd.Args = append(cmd.Args, "--healthz-port="+p.health, profilerFlag+"="+p.profiler)
	p.Process = program.Start(t, cmd)
	p.pid = cmd.Process.Pid
	return p
}

// limited returns a command that has so many descriptors, and dies if its heap and stacks outgrow memory.
func limited(descriptors, memory int, binary string, args ...string) *exec.Cmd {
	script := fmt.Sprintf(`ulimit -n %d && ulimit -d %d && exec "$0" "$@"`, descriptors, memory/kib)
	return exec.Command("sh", append([]string{"-c", script, binary}, args...)...)
}

func page(ctx context.Context, port, path string) (string, error) {
	answer, err := traffic.Proxy{HTTP: "127.0.0.1:" + port}.Get(ctx, "http://localhost"+path, nil)
	if err == nil && answer.Status != http.StatusOK {
		err = fmt.Errorf("%s has status %d: %s", path, answer.Status, answer.Body)
	}
	return answer.Body, err
}

func (p *process) awaitReady(t *testing.T) {
	t.Helper()
	await.Until(t, "readiness", func() error {
		p.mustRun(t)
		_, err := page(t.Context(), p.health, "/readyz")
		return err
	})
}

func (p *process) mustRun(t *testing.T) {
	t.Helper()
	select {
	case <-p.Exited():
		t.Fatal("The program has exited")
	default:
	}
}

// numberAfter returns the first number that follows a pattern in text.
func numberAfter(pattern, text string) (int, error) {
	match := regexp.MustCompile(pattern + `\s*(\d+)`).FindStringSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("there is no number after %q", pattern)
	}
	return strconv.Atoi(match[1])
}

// peak is the most memory that the process has ever had resident.
func (p *process) peak(t *testing.T) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))
	must(t, err)
	size, err := numberAfter("VmHWM:", string(status))
	must(t, err)
	return size * kib
}

// level is what a process holds. Its heap is that left by a collection.
type level struct{ goroutines, descriptors, heap int }

func (l level) String() string {
	return fmt.Sprintf("%d goroutines, %d descriptors and %.1f MiB of heap", l.goroutines, l.descriptors, float64(l.heap)/mib)
}

func (p *process) read(ctx context.Context) (l level, stacks string, err error) {
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.pid))
	stacks, stacksErr := page(ctx, p.profiler, "/debug/pprof/goroutine?debug=1")
	heap, heapErr := page(ctx, p.profiler, "/debug/pprof/heap?gc=1&debug=1")
	if err = errors.Join(err, stacksErr, heapErr); err != nil {
		return l, "", err
	}
	l.descriptors = len(open)
	l.goroutines, stacksErr = numberAfter("total", stacks)
	l.heap, heapErr = numberAfter("# HeapAlloc =", heap)
	return l, stacks, errors.Join(stacksErr, heapErr)
}

func (p *process) level(t *testing.T) (l level) {
	t.Helper()
	await.Until(t, "the profiler", func() (err error) {
		l, _, err = p.read(t.Context())
		return err
	})
	return l
}

// awaitLevel waits until the process holds no more than it did before, give or take the slack.
func (p *process) awaitLevel(t *testing.T, before, slack level) (now level) {
	t.Helper()
	await.Until(t, "a return to "+before.String(), func() (err error) {
		p.mustRun(t)
		var stacks string
		now, stacks, err = p.read(t.Context())
		if now.goroutines > before.goroutines+slack.goroutines || now.descriptors > before.descriptors+slack.descriptors || now.heap > before.heap+slack.heap {
			return fmt.Errorf("it has %s\n%.6000s", now, stacks)
		}
		return err
	})
	return now
}
