package metrics

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// objectSeries holds the series of one Ingress.
type objectSeries struct {
	object Object
	owner  *collector

	mutex sync.RWMutex
	// shape is the one that the series were made for.
	shape  *shape
	series map[labels]*series
	hosts  map[string]string
}

func (o *objectSeries) find(current *shape, key labels) *series {
	o.mutex.RLock()
	s, fresh := o.series[key], o.shape == current
	o.mutex.RUnlock()
	if s != nil && fresh {
		return s
	}

	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.shape != current {
		o.shape, o.series = current, map[labels]*series{}
	}
	if s = o.series[key]; s == nil {
		s = &series{}
		for i, family := range current.histograms {
			s.histograms[i].init(family)
		}
		o.series[key] = s
	}
	return s
}

// undefinedHost returns the label of a host that no rule names, or "" if there
// are too many.
func (o *objectSeries) undefinedHost(host []byte) string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	label, known := o.hosts[string(host)]
	if !known && len(o.hosts) < maxUndefinedHosts {
		label = string(host)
		o.hosts[label] = label
	}
	return label
}

func (o *objectSeries) collect(current *shape, out chan<- prometheus.Metric) {
	// A slow scrape must not hold the lock that requests need.
	o.mutex.RLock()
	all, fresh := maps.Clone(o.series), o.shape == current
	o.mutex.RUnlock()
	if !fresh {
		return
	}
	for key, s := range all {
		values := current.labelValues(o.object, key)
		if current.requests != nil {
			out <- prometheus.MustNewConstMetric(current.requests, prometheus.CounterValue, float64(s.requests.Load()), values...)
		}
		for i := range s.histograms {
			if snapshot := s.histograms[i].snapshot(values); snapshot != nil {
				out <- snapshot
			}
		}
	}
}

// Close drops the series, once no host lists the object.
func (o *objectSeries) Close() error {
	o.owner.objects.CompareAndDelete(o.object, o)
	return nil
}

// series is one set of label values, in all request families.
type series struct {
	requests   atomic.Uint64
	histograms [histogramCount]histogram
}

func (s *series) record(x *exchange.Exchange) {
	s.requests.Add(1)
	s.histograms[requestDuration].observe(time.Since(x.Start).Seconds())
	s.histograms[requestSize].observe(float64(x.Received))
	s.histograms[responseSize].observe(float64(x.Sent))
	s.histograms[bytesSent].observe(float64(x.Sent))
	// ingress-nginx leaves out a request that was retried, and queries are tuned to that.
	if len(x.Upstream.Attempts) != 1 {
		return
	}
	attempt := &x.Upstream.Attempts[0]
	s.histograms[responseDuration].observe(attempt.Total.Seconds())
	answered := attempt.Header > 0
	if answered {
		s.histograms[headerDuration].observe(attempt.Header.Seconds())
	}
	if answered || attempt.Connect > 0 {
		s.histograms[connectDuration].observe(attempt.Connect.Seconds())
	}
}
