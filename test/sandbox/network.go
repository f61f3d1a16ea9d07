//go:build linux

package sandbox

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// IP runs commands of ip(8) in the calling thread's network namespace.
func IP(commands ...string) error {
	if !Inside() {
		return errors.New("refusing to change the network outside a sandbox: call cluster.Main from TestMain")
	}
	cmd := exec.Command("ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	out, err := cmd.CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("this suite needs ip(8): install iproute2")
	}
	if err != nil {
		return fmt.Errorf("ip %q: %w: %s", commands, err, out)
	}
	return nil
}
