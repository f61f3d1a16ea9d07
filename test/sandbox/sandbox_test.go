//go:build linux && suite

package sandbox_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"lintel.dev/lintel/test/sandbox"
)

// victimVariable makes this binary the run that gets killed.
const victimVariable = "TEST_SANDBOX_VICTIM"

func TestMain(m *testing.M) {
	if os.Getenv(victimVariable) == "" {
		os.Exit(m.Run())
	}
	code, err := sandbox.Run(m)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func TestKilledRunLeavesNothing(t *testing.T) {
	if sandbox.Inside() {
		litter(t)
		return
	}
	output, pipe, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	victim := exec.Command(os.Args[0], "-test.run="+t.Name())
	victim.Env, victim.Stdout, victim.Stderr = append(os.Environ(), victimVariable+"=1"), pipe, os.Stderr
	if err := errors.Join(victim.Start(), pipe.Close(), output.SetDeadline(time.Now().Add(time.Minute))); err != nil {
		t.Fatal(err)
	}
	dir, err := bufio.NewReader(output).ReadString('\n')
	if err := errors.Join(err, victim.Process.Kill()); err != nil {
		t.Fatal(err)
	}
	if err := victim.Wait(); err == nil {
		t.Fatal("The run ended by itself")
	}

	// The pipe ends only when every process that holds it has.
	if _, err := io.Copy(io.Discard, output); err != nil {
		t.Errorf("A process outlived the run: %v", err)
	}
	if _, err := os.Stat(strings.TrimSpace(dir)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("The run's directory %s remains: %v", dir, err)
	}
}

// litter makes a directory and a detached process, names the directory, and waits to be killed.
func litter(t *testing.T) {
	daemon := exec.Command("sleep", "120")
	daemon.Stdout, daemon.SysProcAttr = os.Stdout, &syscall.SysProcAttr{Setsid: true}
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	fmt.Println(t.TempDir())
	t.Error("Not killed:", daemon.Wait())
}

func TestIPRefusesToRunOutside(t *testing.T) {
	if err := sandbox.IP("link show lo"); err == nil {
		t.Error("ip ran in the machine's own network namespace")
	}
}
