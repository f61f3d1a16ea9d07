// Package diagnostics shows a process's configuration, redacted, on a loopback port.
package diagnostics

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"lintel.dev/lintel/pkg/internal/model"
)

// defaultPort is ingress-nginx's internal status port, which no TCP service of a migrated cluster can be using.
const defaultPort = 10246

// Port is the loopback port for diagnostics. Zero turns them off.
type Port uint16

// AddFlag declares --diagnostics-port.
func (p *Port) AddFlag(flags *pflag.FlagSet) {
	flags.Uint16Var((*uint16)(p), "diagnostics-port", defaultPort,
		"Port on 127.0.0.1 that shows the current and the last rejected configuration; 0 turns it off.")
}

// Listen binds the port. There is no way to choose another address.
func (p Port) Listen() (net.Listener, error) {
	address := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(p))
	listener, err := net.Listen("tcp", address.String())
	if err != nil {
		return nil, fmt.Errorf("--diagnostics-port: %w", err)
	}
	return listener, nil
}

// Dump is a set of resources at one moment.
type Dump struct {
	// Time is when the set last changed, or when it was rejected.
	Time       time.Time         `json:"time,omitzero"`
	Rejections []model.Rejection `json:"rejections,omitempty"`
	Resources  []model.Entry     `json:"resources"`
}

// Source has the dumps. They need not be sorted or redacted.
type Source interface {
	// Current returns the whole configuration, with the rejections that stand.
	Current() Dump
	// LastRejected returns the resources that were most recently rejected, even if they are gone or mended by now.
	LastRejected() Dump
}

// Handler serves /debug/config/current and /debug/config/rejected.
func Handler(source Source) *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET /debug/config/current", show(source.Current))
	mux.Handle("GET /debug/config/rejected", show(source.LastRejected))
	return mux
}

// show keeps only the resources that the query's kind and name select, if it has those.
func show(dump func() Dump) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		kind, name := model.Kind(r.URL.Query().Get("kind")), r.URL.Query().Get("name")
		selected := func(key model.Key) bool {
			return (kind == "" || kind == key.Kind) && (name == "" || name == key.Name)
		}

		whole := dump()
		shown := Dump{Time: whole.Time, Resources: []model.Entry{}}
		for _, entry := range whole.Resources {
			if selected(entry.Key) {
				shown.Resources = append(shown.Resources, entry.Redacted())
			}
		}
		for _, rejection := range whole.Rejections {
			if selected(rejection.Key) {
				shown.Rejections = append(shown.Rejections, rejection)
			}
		}
		slices.SortFunc(shown.Resources, func(a, b model.Entry) int { return a.Key.Compare(b.Key) })
		slices.SortStableFunc(shown.Rejections, func(a, b model.Rejection) int { return a.Key.Compare(b.Key) })

		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(struct {
			Version int `json:"version"`
			Dump
		}{model.Version, shown})
	}
}
