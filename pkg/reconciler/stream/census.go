package stream

import (
	"slices"
	"strings"
	"sync/atomic"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/translate"
)

// censusTaker sums up a translation for the overview. One goroutine may use it.
type censusTaker struct {
	translation *live.Translation
	// outdated spares a cluster at rest the walk over all its objects.
	outdated atomic.Bool
	last     overview.Census
}

func newCensusTaker(translation *live.Translation, featureGates string) *censusTaker {
	c := &censusTaker{translation: translation, last: overview.Census{FeatureGates: featureGates}}
	outdate := func() { c.outdated.Store(true) }
	outdate()
	translation.Listen(live.Listener{All: outdate, Object: func(translate.Key) { outdate() }, Certificates: outdate})
	return c
}

func (c *censusTaker) take() overview.Census {
	if c.outdated.Swap(false) {
		c.last.Objects, c.last.Certificate = map[string]int{}, nil
		for _, key := range c.translation.Engine.Claimed() {
			c.last.Objects[key.Kind]++
		}
		for _, certificate := range c.translation.Engine.Certificates() {
			if expiry := certificate.Leaf.NotAfter; c.last.Certificate == nil || expiry.Before(c.last.Certificate.NotAfter) {
				c.last.Certificate = &overview.Certificate{Secret: certificate.Secret, NotAfter: expiry}
			}
		}
	}
	census := c.last
	for _, object := range c.translation.Stamped() {
		switch outcome := c.translation.Outcome(object.Key); outcome.State {
		case live.Refused:
			refusal := slices.IndexFunc(outcome.Findings, func(f finding.Finding) bool { return f.Effect == finding.Refused })
			census.Stamps.Fail(object.Stamp, outcome.Findings[refusal].Detail())
		case live.Rejected:
			census.Stamps.Fail(object.Stamp, strings.Join(outcome.Rejections, "; "))
		default:
			census.Stamps.Add(object.Stamp, outcome.State != live.Waiting)
		}
	}
	return census
}
