//go:build linux && suite

package trust

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
)

const (
	callOK     = "call ok"
	callFailed = "call failed"
)

var appDeployments = []string{"front", "back"}

// startApp returns once the Deployments front and back reach each other. Calls count from then on.
func (s *site) startApp(t *testing.T) {
	t.Helper()
	const namespace = "shop"
	s.Apply(t, render(t, "app.yaml", namespace))
	s.AwaitRollout(t, namespace, appDeployments...)
	s.forgetCalls(t)
}

func (s *site) appLogs() map[string]string {
	logs := map[string]string{}
	for name, log := range s.node.AllLogs() {
		if pod, isApp := strings.CutSuffix(name, "/app"); isApp {
			logs[pod] = log
		}
	}
	return logs
}

// calls counts what every application's pod has logged, deleted ones too.
func (s *site) calls() (ok int, failures []string) {
	for pod, log := range s.appLogs() {
		for line := range strings.Lines(log[s.forgotten[pod]:]) {
			if strings.Contains(line, callOK) {
				ok++
			} else if strings.Contains(line, callFailed) {
				failures = append(failures, strings.TrimSpace(line)+" in "+pod)
			}
		}
	}
	slices.Sort(failures)
	return ok, failures
}

// awaitCalls waits until each pod of front and back has made several calls more, all with success.
func (s *site) awaitCalls(t *testing.T) {
	t.Helper()
	const several = 5
	before := s.appLogs()
	await.Until(t, "calls to succeed", func() error {
		logs, callers := s.appLogs(), 0
		for _, pod := range s.ListPods(t, "", "app in (front, back)") {
			name := pod.Namespace + "/" + pod.Name
			if last := program.LastLines(logs[name][len(before[name]):], several); strings.Count(last, callOK) < several {
				return fmt.Errorf("pod %s says:\n%s", name, last)
			}
			callers++
		}
		if callers == 0 {
			t.Fatal("No application runs")
		}
		return nil
	})
}

// forgetCalls waits until calls succeed, and counts anew from there.
func (s *site) forgetCalls(t *testing.T) {
	t.Helper()
	s.awaitCalls(t)
	s.forgotten = map[string]int{}
	for pod, log := range s.appLogs() {
		s.forgotten[pod] = len(log)
	}
}

func (s *site) mustHaveNoFailedCall(t *testing.T) {
	t.Helper()
	s.awaitCalls(t)
	ok, failures := s.calls()
	if len(failures) > 0 {
		t.Fatalf("%d calls failed and %d succeeded. The first:\n%s", len(failures), ok, strings.Join(failures[:min(len(failures), 10)], "\n"))
	}
	t.Logf("%d calls succeeded, and none failed", ok)
}

// awaitFailedCall waits for a call that fails with the text.
func (s *site) awaitFailedCall(t *testing.T, text string) {
	t.Helper()
	await.Until(t, "a call to fail with "+text, func() error {
		ok, failures := s.calls()
		if !slices.ContainsFunc(failures, func(line string) bool { return strings.Contains(line, text) }) {
			return fmt.Errorf("%d succeeded, and these failed: %.1000s", ok, strings.Join(failures, "\n"))
		}
		return nil
	})
}
