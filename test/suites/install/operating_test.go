//go:build linux && suite

package install

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
)

// testLogLevel leaves the level at debug, so that the search for keys has the most to read.
func (i *installation) testLogLevel(t *testing.T) {
	const debugLine = `"level":"debug"`
	pods := i.pods(t, controller, webhook, proxy)
	for _, pod := range pods {
		mustNotContain(t, "The log of "+pod.Name, i.logOf(pod), debugLine)
	}
	err := i.setKeys("config-logging", `"loglevel.controller": "debug", "loglevel.webhook": "debug", "loglevel.proxy": "debug"`)
	if err != nil {
		t.Fatal(err)
	}
	for _, pod := range pods {
		i.awaitLog(t, pod, `"to":"debug"`)
	}
	// A new Ingress gives each program something to say, though only one replica of the webhook is asked.
	i.publish(t, "chatty")
	for _, c := range []component{controller, webhook, proxy} {
		await.Until(t, "the "+string(c)+" to log at debug level", func() error {
			var logs strings.Builder
			for _, pod := range i.pods(t, c) {
				logs.WriteString(i.logOf(pod))
			}
			return contains(logs.String(), debugLine)
		})
	}
	for _, pod := range i.pods(t, controller, webhook, proxy) {
		if restarts := pod.Status.ContainerStatuses[0].RestartCount; restarts != 0 {
			t.Errorf("%s has restarted %d times", pod.Name, restarts)
		}
	}
}

// status is what `lintel status -o json` promises to scripts.
type status struct {
	Controllers []struct {
		Name, Version  string
		Leader, Synced bool
	}
	Proxies []struct{ Name, Version, State string }
	Objects []struct {
		Kind, Namespace, Name string
		Findings              []struct{ Severity, Detail string }
	}
}

func (i *installation) lintel(binary string, args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Env = i.Env()
	return cmd
}

// awaitSettled waits until `lintel status` shows one leader, and just the present pods, in sync and at the version.
func (i *installation) awaitSettled(t *testing.T, binary, version string) (settled status) {
	t.Helper()
	var want []string
	for _, pod := range i.pods(t, controller, proxy) {
		want = append(want, pod.Name+" "+version+" in sync: true")
	}
	await.Until(t, "lintel status to settle", func() error {
		out, err := i.lintel(binary, "status", "-o", "json").CombinedOutput()
		if err != nil {
			return program.WithOutput(out, err)
		}
		settled = status{}
		if err := json.Unmarshal(out, &settled); err != nil {
			return err
		}
		var got []string
		leaders := 0
		for _, c := range settled.Controllers {
			got = append(got, fmt.Sprint(c.Name, " ", c.Version, " in sync: ", c.Synced))
			if c.Leader {
				leaders++
			}
		}
		for _, p := range settled.Proxies {
			got = append(got, fmt.Sprint(p.Name, " ", p.Version, " in sync: ", p.State == "InSync"))
		}
		slices.Sort(got)
		if diff := cmp.Diff(want, got); diff != "" || leaders != 1 {
			return fmt.Errorf("%d leaders, and (-want +got):\n%s", leaders, diff)
		}
		return nil
	})
	return settled
}

func (i *installation) testStatus(t *testing.T) {
	binary := program.Build(t, "./cmd/lintel")
	wanted := []string{"shop/bad", badField}
	for _, pod := range i.pods(t, controller, proxy) {
		wanted = append(wanted, pod.Name)
	}
	await.Until(t, "lintel status to show all", func() error {
		out, err := i.lintel(binary, "status").CombinedOutput()
		if err != nil {
			return program.WithOutput(out, err)
		}
		return contains(string(out), wanted...)
	})

	version := strings.Fields(program.Run(t, exec.Command(binary, "--version")))
	var invalid []string
	for _, object := range i.awaitSettled(t, binary, version[len(version)-1]).Objects {
		if object.Findings[0].Severity == "invalid" {
			invalid = append(invalid, object.Kind+" "+object.Namespace+"/"+object.Name)
		}
	}
	if want := []string{"Ingress shop/bad"}; !slices.Equal(invalid, want) {
		t.Errorf("The invalid objects are %q, want %q", invalid, want)
	}
}
