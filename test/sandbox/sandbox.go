//go:build linux

// Package sandbox confines a test binary to namespaces of its own.
//
// Its network has no route outside, so no made-up address can reach a real host
// and no port can clash with another run. Its processes share a PID namespace,
// which the kernel empties when the test ends in any way, and its temporary
// files live on a private tmpfs, which goes with them.
package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const (
	insideVariable = "TEST_SANDBOX"
	// scratch is a directory that every Linux has and that holds nothing a test
	// needs, so the tmpfs can cover it without a mount point being left behind.
	scratch = "/dev/shm"
)

// Inside reports whether this process is the one that Run confined.
func Inside() bool {
	return os.Getenv(insideVariable) != "" && os.Getpid() == 1
}

// Run runs the tests in a sandbox and returns their exit code.
func Run(m *testing.M) (int, error) {
	if !Inside() {
		return enter()
	}
	if err := furnish(); err != nil {
		return 0, fmt.Errorf("setting up the sandbox: %w", err)
	}
	return m.Run(), nil
}

func enter() (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	// With no network, a missing module should fail at once, and nothing should try a web proxy.
	cmd.Env = append(os.Environ(), insideVariable+"=1", "TMPDIR="+scratch, "GOPROXY=off", "NO_PROXY=*", "no_proxy=*")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWPID,
		// When the mount namespace is unshared, not cloned, Go also makes every mount private.
		Unshareflags: unix.CLONE_NEWNS,
		Pdeathsig:    unix.SIGKILL,
	}
	// Pdeathsig fires when the thread that started the child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	if errors.Is(err, unix.EPERM) {
		return 0, errors.New("this suite needs the right to make network, PID and mount namespaces: run it as root")
	}
	return 0, err
}

func furnish() error {
	if err := unix.Mount("proc", "/proc", "proc", 0, ""); err != nil {
		return fmt.Errorf("mounting /proc: %w", err)
	}
	if err := unix.Mount("tmpfs", scratch, "tmpfs", 0, "mode=1777"); err != nil {
		return fmt.Errorf("mounting %s: %w", scratch, err)
	}
	// This setting belongs to the sandbox's network namespace. It lets several clusters reach each other.
	if err := os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0); err != nil {
		return err
	}
	return IP("link set lo up")
}
