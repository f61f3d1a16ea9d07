package program

import (
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// Process is a running program that a test owns.
type Process struct {
	// Log holds the program's standard output and standard error.
	Log Log

	cmd    *exec.Cmd
	exited chan struct{}
	err    error
}

// Start runs cmd until it is stopped or the test ends. A test that fails shows
// the end of the program's output.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.Log, &p.Log
	if err := cmd.Start(); err != nil {
		t.Fatalf("Starting %s: %v", cmd.Path, err)
	}
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("The last output of %s:\n%s", filepath.Base(cmd.Path), p.Log.Tail())
		}
	})
	return p
}

// Exited is closed when the program has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Stop sends SIGTERM, waits, and returns nil if the program exited with status 0.
// A program that is still there after a minute is killed.
func (p *Process) Stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // It fails only if the program has ended already.
	select {
	case <-p.exited:
	case <-time.After(time.Minute):
		p.Kill()
	}
	return p.err
}

// Kill ends the program as a crash would, and waits until it is gone.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It fails only if the program has ended already.
	<-p.exited
}

// Run runs cmd to its end and returns its output. The test fails if cmd does.
func Run(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}
