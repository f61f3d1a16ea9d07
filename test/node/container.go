//go:build linux

package node

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/test/program"
)

// The kubelet backs off from 10 s to 5 min; tests have no time for that.
const (
	firstBackoff   = time.Second
	longestBackoff = 8 * time.Second
)

// container runs one container, again and again if its policy says so.
type container struct {
	pod     *pod
	spec    corev1.Container
	sidecar bool
	policy  corev1.RestartPolicy
	root    string
	image   image

	// startedOnce ends when the container has first passed its startup probe.
	startedOnce context.Context
	markStarted context.CancelFunc

	// The pod's mutex guards these.
	status  corev1.ContainerStatus
	atRest  bool // it has ended, and its policy will not restart it
	process *os.Process
	logs    []*program.Log // one for each run
}

func newContainer(p *pod, spec corev1.Container, init bool) *container {
	c := &container{
		pod:     p,
		spec:    spec,
		sidecar: init && spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways,
		policy:  p.object.Spec.RestartPolicy,
		root:    filepath.Join(p.dir, "containers", spec.Name),
		status:  corev1.ContainerStatus{Name: spec.Name, Image: spec.Image, Started: new(false)},
	}
	c.startedOnce, c.markStarted = context.WithCancel(context.Background())
	if c.sidecar {
		c.policy = corev1.RestartPolicyAlways
	} else if init && c.policy == corev1.RestartPolicyAlways {
		c.policy = corev1.RestartPolicyOnFailure
	}
	return c
}

// run keeps the container running until ctx ends or its policy lets it rest.
// It reports whether the container came to rest by succeeding.
func (c *container) run(ctx context.Context) bool {
	for backoff := firstBackoff; ctx.Err() == nil; backoff = min(2*backoff, longestBackoff) {
		output := &program.Log{}
		cmd, err := c.launch(output)
		if err != nil {
			c.wait("CreateContainerConfigError", err.Error())
			sleep(ctx, backoff)
			continue
		}
		succeeded := c.supervise(ctx, cmd, output) == 0
		if ctx.Err() != nil {
			break
		}
		if c.policy == corev1.RestartPolicyNever || c.policy == corev1.RestartPolicyOnFailure && succeeded {
			c.pod.update(func() { c.atRest = true })
			return succeeded
		}
		c.wait("CrashLoopBackOff", "")
		sleep(ctx, backoff)
	}
	return false
}

func (c *container) wait(reason, message string) {
	c.pod.update(func() {
		if c.status.State.Terminated != nil {
			c.status.LastTerminationState = c.status.State
		}
		c.status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
	})
}

// supervise follows one run of the container, and returns its exit code.
func (c *container) supervise(ctx context.Context, cmd *exec.Cmd, output *program.Log) int32 {
	startedAt := metav1.Now()
	c.pod.update(func() {
		c.status.RestartCount = int32(len(c.logs))
		c.status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: startedAt}}
		c.process, c.logs = cmd.Process, append(c.logs, output)
	})

	// alive ends with the process, or with the pod's grace. wanted also ends when a probe gives up.
	alive, died := context.WithCancel(c.pod.grace)
	wanted, giveUp := context.WithCancel(ctx)
	context.AfterFunc(alive, giveUp)
	var watchers sync.WaitGroup
	watchers.Go(func() { c.probe(alive, wanted, giveUp) })
	watchers.Go(func() {
		<-wanted.Done()
		c.stop(alive, cmd.Process)
	})
	_ = cmd.Wait() // ProcessState tells more.
	died()
	watchers.Wait()

	code := exitCode(cmd.ProcessState)
	c.pod.update(func() {
		c.status.Ready, c.status.Started = false, new(false)
		c.status.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			ExitCode: code, StartedAt: startedAt, FinishedAt: metav1.Now(),
		}}
	})
	return code
}

// stop runs the preStop hook and sends SIGTERM, then kills what outlasts the grace period.
// Signalling fails only if the process has ended already.
func (c *container) stop(alive context.Context, process *os.Process) {
	ctx, cancel := context.WithTimeout(alive, seconds(*c.pod.object.Spec.TerminationGracePeriodSeconds))
	defer cancel()
	if hooks := c.spec.Lifecycle; hooks != nil && hooks.PreStop != nil {
		if hooks.PreStop.Sleep != nil {
			sleep(ctx, seconds(hooks.PreStop.Sleep.Seconds))
		} else {
			_ = c.get(ctx, hooks.PreStop.HTTPGet) // A failed hook does not hold up termination.
		}
	}
	if ctx.Err() == nil {
		_ = process.Signal(syscall.SIGTERM)
	}
	<-ctx.Done()
	_ = process.Kill()
}

func exitCode(state *os.ProcessState) int32 {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int32(status.Signal())
	}
	return int32(state.ExitCode())
}
