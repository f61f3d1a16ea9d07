package metrics

import (
	"runtime/debug"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/procfs"

	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/version"
)

// reporter writes the families that describe the proxy as a whole.
type reporter struct {
	shape *shape
	out   chan<- prometheus.Metric
}

func (r reporter) gauge(name, help string, value float64) {
	r.out <- prometheus.MustNewConstMetric(r.shape.describe(name, help), prometheus.GaugeValue, value)
}

func (r reporter) counter(name, help string, value float64) {
	r.out <- prometheus.MustNewConstMetric(r.shape.describe(name, help), prometheus.CounterValue, value)
}

func (r reporter) build() {
	var revision, repository string
	if info, ok := debug.ReadBuildInfo(); ok {
		repository = info.Main.Path
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = setting.Value
			}
		}
	}
	desc := r.shape.describe("build_info", "Always 1; the labels name the build.", "release", "build", "repository")
	r.out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, 1, version.String(), revision, repository)
}

func (r reporter) connections(c filter.Connections) {
	now := r.shape.describe("nginx_process_connections", "Client connections that are open.", "state")
	for state, count := range map[string]int64{"active": c.Active, "reading": c.Reading, "writing": c.Writing, "waiting": c.Waiting} {
		r.out <- prometheus.MustNewConstMetric(now, prometheus.GaugeValue, float64(count), state)
	}
	// There is no table of connections to fill up, so each that is accepted is handled.
	ever := r.shape.describe("nginx_process_connections_total", "Client connections so far.", "state")
	for _, state := range []string{"accepted", "handled"} {
		r.out <- prometheus.MustNewConstMetric(ever, prometheus.CounterValue, float64(c.Accepted), state)
	}
	r.counter("nginx_process_requests_total", "Requests so far, for any host.", float64(c.Requests))
}

func (r reporter) loads(l filter.Loads) {
	r.counter("success", "Changes of configuration that were applied whole.", float64(l.Succeeded))
	if l.Failed > 0 {
		r.counter("errors", "Changes of configuration of which a part was rejected.", float64(l.Failed))
	}
	var ok, hash, when float64
	if l.LastOK {
		// A float holds 53 bits exactly.
		ok, hash = 1, float64(l.Hash>>11)
	}
	if l.Succeeded > 0 {
		when = float64(l.LastSuccess.Unix())
	}
	r.gauge("config_hash", "Hash of the configuration; 0 if a part of the last change was rejected.", hash)
	r.gauge("config_last_reload_successful", "Whether the last change of configuration was applied whole.", ok)
	r.gauge("config_last_reload_successful_timestamp_seconds", "Unix time of the last change that was applied whole.", when)
}

// process leaves out what the system does not tell, which is most of it outside Linux.
func (r reporter) process() {
	r.gauge("nginx_process_num_procs", "Processes of the proxy.", 1)
	self, err := procfs.Self()
	if err != nil {
		return
	}
	if stat, err := self.Stat(); err == nil {
		r.counter("nginx_process_cpu_seconds_total", "User and system CPU time of the proxy.", stat.CPUTime())
		r.gauge("nginx_process_resident_memory_bytes", "Resident memory of the proxy.", float64(stat.ResidentMemory()))
		r.gauge("nginx_process_virtual_memory_bytes", "Virtual memory of the proxy.", float64(stat.VirtualMemory()))
		if start, err := stat.StartTime(); err == nil {
			r.gauge("nginx_process_oldest_start_time_seconds", "Unix time at which the proxy started.", start)
		}
	}
	if io, err := self.IO(); err == nil {
		r.counter("nginx_process_read_bytes_total", "Bytes that the proxy has read from storage.", float64(io.ReadBytes))
		r.counter("nginx_process_write_bytes_total", "Bytes that the proxy has written to storage.", float64(io.WriteBytes))
	}
}
