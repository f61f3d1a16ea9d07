package metrics

import (
	"os"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
)

const prefix = "nginx_ingress_controller_"

// The histograms of a series.
const (
	requestDuration = iota
	responseDuration
	headerDuration
	connectDuration
	requestSize
	responseSize
	bytesSent
	histogramCount
)

// shape is an Export with the descriptions of its families.
type shape struct {
	*Export
	// identity holds the labels that name this process.
	identity prometheus.Labels
	// requests and the histograms are nil if they are excluded.
	requests   *prometheus.Desc
	histograms [histogramCount]*histogramFamily
}

func newShape(e *Export) *shape {
	pod := os.Getenv("POD_NAME")
	if pod == "" {
		pod, _ = os.Hostname()
	}
	s := &shape{Export: e, identity: prometheus.Labels{
		"controller_namespace": os.Getenv("POD_NAMESPACE"), "controller_class": e.Class, "controller_pod": pod,
	}}
	if !e.excludes("requests") {
		s.requests = s.describe("requests", "Finished requests.", e.labelNames()...)
	}

	times := bounds(e.TimeBuckets, prometheus.DefBuckets)
	lengths := bounds(e.LengthBuckets, prometheus.LinearBuckets(10, 10, 10))
	sizes := bounds(e.SizeBuckets, prometheus.ExponentialBuckets(10, 10, 7))
	for i, opts := range [histogramCount]prometheus.HistogramOpts{
		requestDuration:  {Name: "request_duration_seconds", Buckets: times, Help: "Time from the start of a request to the end of its response."},
		responseDuration: {Name: "response_duration_seconds", Buckets: times, Help: "Time to get the backend's whole response."},
		headerDuration:   {Name: "header_duration_seconds", Buckets: times, Help: "Time to get the header of the backend's response."},
		connectDuration:  {Name: "connect_duration_seconds", Buckets: times, Help: "Time to get a connection to the backend."},
		requestSize:      {Name: "request_size", Buckets: lengths, Help: "Bytes of a request: line, header and body."},
		responseSize:     {Name: "response_size", Buckets: lengths, Help: "Bytes of a response: line, header and body."},
		bytesSent:        {Name: "bytes_sent", Buckets: sizes, Help: "Deprecated: response_size on other buckets."},
	} {
		if e.excludes(opts.Name) {
			continue
		}
		if i != bytesSent {
			opts.NativeHistogramBucketFactor, opts.NativeHistogramMaxBucketNumber = e.BucketFactor, e.MaxBuckets
		}
		s.histograms[i] = &histogramFamily{opts: opts, desc: s.describe(opts.Name, opts.Help, e.labelNames()...)}
	}
	return s
}

func (s *shape) describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(prefix+name, help, labels, s.identity)
}

func (e *Export) excludes(family string) bool {
	return slices.Contains(e.Exclude, family) || slices.Contains(e.Exclude, prefix+family)
}

func bounds(given, usual []float64) []float64 {
	if len(given) == 0 {
		return usual
	}
	return slices.Compact(slices.Sorted(slices.Values(given)))
}
