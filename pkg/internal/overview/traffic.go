package overview

import (
	"cmp"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/tally"
)

const (
	maxHosts = 500
	// newsFor is how long a changed host is listed ahead of busier ones.
	newsFor = 24 * time.Hour
)

// Traffic has running totals by host, which outlast proxies and leaders. Only their differences mean anything.
type Traffic struct {
	Hosts []tally.Total `json:"hosts,omitempty"`
	// Omitted counts the hosts that have had traffic and are not listed.
	Omitted int `json:"omitted,omitempty"`
}

// ListTraffic keeps the hosts that changed last, and then the busiest. It reorders totals.
func ListTraffic(totals []tally.Total, now time.Time) Traffic {
	news := func(total tally.Total) time.Time {
		if now.Sub(total.Changed) > newsFor {
			return time.Time{}
		}
		return total.Changed
	}
	slices.SortFunc(totals, func(a, b tally.Total) int {
		return cmp.Or(news(b).Compare(news(a)), cmp.Compare(b.Requests, a.Requests))
	})
	hosts := first(totals, maxHosts)
	slices.SortFunc(hosts, func(a, b tally.Total) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name)) })
	return Traffic{Hosts: hosts, Omitted: len(totals) - len(hosts)}
}
