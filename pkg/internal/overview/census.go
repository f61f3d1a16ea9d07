package overview

import (
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/finding"
)

const (
	// StampAnnotation lets whoever writes an object find out when that very version is served. Its value
	// is StampLength characters long, and differs from object to object and from version to version.
	StampAnnotation = "fleet.lintel.dev/stamp"
	StampLength     = 12

	// MaxStamps is how many stamps are listed.
	MaxStamps   = 5000
	maxFailures = 20
)

// Census is what the leader's translation holds.
type Census struct {
	// Objects counts those that are served for their own sake, by kind.
	Objects map[string]int `json:"objects,omitempty"`
	// FeatureGates is the controller's --feature-gates, with every gate in it.
	FeatureGates string `json:"featureGates,omitempty"`
	// Certificate is the first to expire of those in use.
	Certificate *Certificate `json:"certificate,omitempty"`
	Stamps      Stamps       `json:"stamps,omitzero"`
}

// Certificate is one that the proxies show to clients.
type Certificate struct {
	Secret   finding.Object `json:"secret"`
	NotAfter time.Time      `json:"notAfter"`
}

// Stamps are those of the objects that translation holds. It holds a Secret or a ConfigMap only while something names it.
type Stamps struct {
	// Served also has the objects that are not for the proxies.
	Served  []string  `json:"served,omitempty"`
	Waiting []string  `json:"waiting,omitempty"`
	Failed  []Failure `json:"failed,omitempty"`
}

// Failure is an object that translation refused, or that a proxy rejects.
type Failure struct {
	Stamp  string `json:"stamp"`
	Reason string `json:"reason,omitempty"`
}

// Add lists a stamp as served or waiting, if there is room.
func (s *Stamps) Add(stamp string, served bool) {
	switch {
	case !s.admits(stamp):
	case served:
		s.Served = append(s.Served, stamp)
	default:
		s.Waiting = append(s.Waiting, stamp)
	}
}

// Fail lists a stamp as failed, if there is room. Only the first few keep their reason.
func (s *Stamps) Fail(stamp, reason string) {
	if len(s.Failed) >= maxFailures {
		reason = ""
	}
	if s.admits(stamp) {
		s.Failed = append(s.Failed, Failure{stamp, clip(reason, maxDetailBytes)})
	}
}

func (s *Stamps) admits(stamp string) bool {
	odd := func(b byte) bool { return (b < '0' || b > '9') && (b < 'a' || b > 'z') }
	return len(stamp) == StampLength && !slices.ContainsFunc([]byte(stamp), odd) && len(s.Served)+len(s.Waiting)+len(s.Failed) < MaxStamps
}
