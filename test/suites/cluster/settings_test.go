//go:build linux && suite

package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"lintel.dev/lintel/test/await"
)

// Neither ConfigMap exists when the replica starts, and it is never restarted.
func TestLiveSettings(t *testing.T) {
	s := newSite(t)
	s.Apply(t, service("shop", s.backend(t, "web")))
	r := s.serve(t, "--publish-status-address=192.0.2.1")

	changes := 0
	change := func(t *testing.T) {
		t.Helper()
		changes++
		name := fmt.Sprint("web-", changes)
		s.Apply(t, ingress{name: name}.String())
		s.awaitAddress(t, name, "192.0.2.1")
	}

	t.Run("config-logging", func(t *testing.T) {
		const debugLine = "Translated a batch"
		change(t)
		if strings.Contains(r.Log.String(), debugLine) {
			t.Fatal("Debug lines are logged by default")
		}

		s.Apply(t, configMap("config-logging", "loglevel.controller: debug"))
		r.awaitLog(t, `"from":"info","to":"debug"`)
		s.Apply(t, configMap("config-logging", "loglevel.controller: loud"))
		r.awaitLog(t, "Keeping the last good config-logging")
		change(t)
		r.awaitLog(t, debugLine)

		s.MustKubectl(t, "delete", "--namespace="+systemNamespace, "configmap/config-logging")
		r.awaitLog(t, `"from":"debug","to":"info"`)
		before := strings.Count(r.Log.String(), debugLine)
		change(t)
		if strings.Count(r.Log.String(), debugLine) != before {
			t.Error("Debug lines are still logged")
		}
	})

	t.Run("config-observability", func(t *testing.T) {
		expect := func(on bool) {
			t.Helper()
			// These are recorded with OpenCensus, but for the last.
			for _, series := range []string{
				"lintel_translation_seconds_count", "lintel_change_served_seconds_count", `lintel_ingresses{state="served"}`,
				`lintel_status_writes_total{result="ok"}`, "process_cpu_goroutines", "workqueue_adds",
			} {
				r.awaitMetric(t, series, on)
			}
			await.Until(t, "the profiler", func() error {
				body, _ := r.get(profilerPort, "/debug/pprof/mutex?debug=1")
				return contains(body, "sampling period=10", on)
			})
		}
		change(t)
		expect(false)
		s.Apply(t, configMap("config-observability", "metrics-protocol: prometheus, runtime-profiling: enabled, runtime-contention-profiling: enabled"))
		expect(true)
		s.Apply(t, configMap("config-observability", "metrics-protocol: none, runtime-profiling: disabled"))
		expect(false)
		if _, err := r.get(profilerPort, "/debug/pprof/"); err == nil {
			t.Error("The profiler is still served")
		}

		s.Apply(t, configMap("config-observability", `tracing-protocol: stdout, tracing-sampling-rate: "1"`))
		r.awaitLog(t, `"protocol":"stdout"`)
		change(t)
		r.awaitLog(t, `"Name":"reconcile ingress"`)
	})
}
