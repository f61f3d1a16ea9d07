package metrics

import (
	"math"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

type histogramFamily struct {
	opts prometheus.HistogramOpts
	desc *prometheus.Desc
}

// histogram is one series of a family. Its classic form is plain counters, at a
// fraction of the memory of the library's, which tells with many routes.
type histogram struct {
	*histogramFamily
	// counts has an entry for each bound, and one for what is above them all.
	counts  []atomic.Uint64
	sumBits atomic.Uint64
	// native replaces those where the family has native buckets too.
	native prometheus.Histogram
}

func (h *histogram) init(family *histogramFamily) {
	switch h.histogramFamily = family; {
	case family == nil:
	case family.opts.NativeHistogramBucketFactor > 1:
		h.native = prometheus.NewHistogram(family.opts)
	default:
		h.counts = make([]atomic.Uint64, len(family.opts.Buckets)+1)
	}
}

func (h *histogram) observe(value float64) {
	if h.native != nil {
		h.native.Observe(value)
	}
	if h.counts == nil {
		return
	}
	bucket, bounds := 0, h.opts.Buckets
	for bucket < len(bounds) && value > bounds[bucket] {
		bucket++
	}
	h.counts[bucket].Add(1)
	for {
		old := h.sumBits.Load()
		if h.sumBits.CompareAndSwap(old, math.Float64bits(math.Float64frombits(old)+value)) {
			return
		}
	}
}

// snapshot returns nil while nothing has been observed.
func (h *histogram) snapshot(labels []string) prometheus.Metric {
	var data *dto.Histogram
	switch {
	case h.native != nil:
		var written dto.Metric
		if err := h.native.Write(&written); err != nil {
			return prometheus.NewInvalidMetric(h.desc, err)
		}
		data = written.GetHistogram()
	case h.counts != nil:
		data = &dto.Histogram{SampleSum: new(math.Float64frombits(h.sumBits.Load()))}
		var total uint64
		for i := range h.opts.Buckets {
			total += h.counts[i].Load()
			data.Bucket = append(data.Bucket, &dto.Bucket{UpperBound: &h.opts.Buckets[i], CumulativeCount: new(total)})
		}
		data.SampleCount = new(total + h.counts[len(h.counts)-1].Load())
	}
	if data.GetSampleCount() == 0 {
		return nil
	}
	return &histogramSnapshot{h.desc, prometheus.MakeLabelPairs(h.desc, labels), data}
}

type histogramSnapshot struct {
	desc   *prometheus.Desc
	labels []*dto.LabelPair
	data   *dto.Histogram
}

func (s *histogramSnapshot) Desc() *prometheus.Desc { return s.desc }

func (s *histogramSnapshot) Write(out *dto.Metric) error {
	out.Label, out.Histogram = s.labels, s.data
	return nil
}
