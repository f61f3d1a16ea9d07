//go:build linux && suite

package scale_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lintel.dev/lintel/test/program"
)

// The fields of /proc/PID/status for what is resident now, for its peak, and for the part that is not a mapped file.
const (
	resident     = "VmRSS"
	peakResident = "VmHWM"
	anonymous    = "RssAnon"
)

// process is a program whose use of the machine is measured.
type process struct {
	*program.Process
	name string
	pid  int
	// profiler is a port, or zero.
	profiler int
}

func (p *process) start(b *testing.B, command *exec.Cmd) {
	p.Process = program.Start(b, command)
	p.pid = command.Process.Pid
}

// cpuTime reads the clock that clock_getcpuclockid(3) names, since /proc counts only hundredths of a second.
func (p *process) cpuTime(b *testing.B) time.Duration {
	const scheduler = 2
	var now unix.Timespec
	must(b, unix.ClockGettime(int32(^p.pid<<3|scheduler), &now))
	return time.Duration(now.Nano())
}

func (p *process) megabytes(b *testing.B, field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))
	must(b, err)
	_, rest, _ := strings.Cut(string(status), field+":")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	must(b, err)
	return kibibytes * 1024 / 1e6
}
