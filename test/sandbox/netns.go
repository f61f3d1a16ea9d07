//go:build linux

package sandbox

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// NetworkNamespace is a further network namespace inside the sandbox. It has no
// name, and lasts until it is closed and its last process has ended.
type NetworkNamespace struct {
	file *os.File
}

// NewNetworkNamespace returns a namespace with no link but its loopback, which is up.
func NewNetworkNamespace() (*NetworkNamespace, error) {
	ns := &NetworkNamespace{}
	err := onDisposableThread(func() error {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return fmt.Errorf("making a network namespace: %w", err)
		}
		if err := IP("link set lo up"); err != nil {
			return err
		}
		var err error
		ns.file, err = os.Open("/proc/thread-self/ns/net")
		return err
	})
	return ns, err
}

// Path names the namespace to other programs, such as ip(8).
func (ns *NetworkNamespace) Path() string {
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), ns.file.Fd())
}

// Do calls f inside the namespace. The sockets that f opens and the processes
// that it starts stay there; the goroutines that it starts do not. f has a thread
// to itself, which is then discarded, so it may enter other namespaces too.
func (ns *NetworkNamespace) Do(f func() error) error {
	return onDisposableThread(func() error {
		if err := unix.Setns(int(ns.file.Fd()), unix.CLONE_NEWNET); err != nil {
			return fmt.Errorf("entering a network namespace: %w", err)
		}
		return f()
	})
}

// Close lets go of the namespace.
func (ns *NetworkNamespace) Close() error { return ns.file.Close() }

func onDisposableThread(f func() error) error {
	result := make(chan error)
	go func() {
		// The runtime never reuses the thread of a goroutine that ends while locked.
		runtime.LockOSThread()
		result <- f()
	}()
	return <-result
}
