//go:build linux

package main

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"text/template"
	"time"

	"golang.org/x/sys/unix"
)

//go:embed testdata
var configs embed.FS

// server is a running program.
type server struct {
	*rig
	*program
	variant
	Port, TLSPort, profilerPort int
	process                     *exec.Cmd
}

func (r *rig) newServer(p *program, v variant) *server {
	return &server{rig: r, program: p, variant: v, Port: freePort(), TLSPort: freePort(), profilerPort: freePort()}
}

// File returns the name of a file that is this server's own.
func (s *server) File(extension string) string { return s.path(fmt.Sprint(s.Port, ".", extension)) }

func (s *server) address(secure bool) string {
	if secure {
		return fmt.Sprint("127.0.0.1:", s.TLSPort)
	}
	return fmt.Sprint("127.0.0.1:", s.Port)
}

// start returns once the server gives the backend's answer.
func (s *server) start(ctx context.Context, cores string) error {
	var text bytes.Buffer
	if err := template.Must(template.ParseFS(configs, "testdata/"+s.config)).Execute(&text, s); err != nil {
		return err
	}
	if err := os.WriteFile(s.File(filepath.Ext(s.config)[1:]), text.Bytes(), 0o600); err != nil {
		return err
	}
	output, err := os.OpenFile(s.File("log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer output.Close()
	process := pinned(ctx, cores, s.command(s)...)
	process.Stdout, process.Stderr, process.SysProcAttr = output, output, &syscall.SysProcAttr{Setpgid: true}
	if err := process.Start(); err != nil {
		return err
	}
	s.process = process
	for deadline := time.Now().Add(30 * time.Second); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if err = s.askOnce(small); err == nil {
			return nil
		}
	}
	said, _ := os.ReadFile(s.File("log"))
	return fmt.Errorf("%s does not serve: %w\n%s", s.name, errors.Join(err, ctx.Err()), said)
}

// stop ends the process's group, so that nginx leaves no worker behind.
func (s *server) stop() {
	if s.process != nil {
		_ = syscall.Kill(-s.process.Process.Pid, syscall.SIGKILL)
		_ = s.process.Wait()
		_ = os.Remove(s.File("log"))
	}
}

// cpuTime is that of all threads and workers, in the kernel too.
func (s *server) cpuTime() (total time.Duration, err error) {
	parent := s.process.Process.Pid
	pids := []int{parent}
	if s.program == nginx && s.TwoCores {
		if pids, err = childrenOf(parent); err != nil {
			return 0, err
		}
	}
	for _, pid := range pids {
		var used unix.Timespec
		// This is the clock that clock_getcpuclockid(3) returns.
		if err := unix.ClockGettime(int32(^pid<<3|2), &used); err != nil {
			return 0, fmt.Errorf("the CPU time of %s: %w", s.name, err)
		}
		total += time.Duration(used.Nano())
	}
	return total, nil
}

func childrenOf(parent int) (pids []int, err error) {
	output, err := exec.Command("pgrep", "--parent", strconv.Itoa(parent)).Output()
	for field := range strings.FieldsSeq(string(output)) {
		pid, _ := strconv.Atoi(field)
		pids = append(pids, pid)
	}
	return pids, err
}

// memory returns the resident bytes that no file backs.
func (s *server) memory() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, line, _ := strings.Cut(string(status), "RssAnon:")
	var kilobytes float64
	_, err = fmt.Sscan(line, &kilobytes)
	return kilobytes * 1024, err
}

func pinned(ctx context.Context, cores string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "taskset", append([]string{"--cpu-list", cores}, args...)...)
}

// freePort returns 0 if there is none, which the server then fails on.
func freePort() int {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0
	}
	defer listener.Close()
	address, _ := listener.Addr().(*net.TCPAddr)
	return address.Port
}
