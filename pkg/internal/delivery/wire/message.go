// Package wire is the protocol between controllers and proxies.
//
// A proxy tells every controller replica which resources it holds, and asks one
// of them for the next update. That replica answers with the difference between
// what the proxy holds and what it should hold. Nothing is queued and nothing
// is replayed, so any replica can take over at any moment.
//
// Messages are JSON. Readers pass over fields that they do not know.
package wire

import (
	"fmt"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/tally"
)

const (
	// Audience is what a proxy's ServiceAccount token must be issued for.
	Audience = "stream.lintel.dev"
	// ServerName is the name in the stream's certificate. The authority signs
	// nothing else, so the name need not follow that of the Service.
	ServerName = "controller.stream.lintel.dev"
	// MaxTrafficNames bounds a report. The names that find no room go in the next.
	MaxTrafficNames = 2048
)

// Build describes the program at one end of a stream.
type Build struct {
	Version string `json:"version"`
	// Encoding is the program's model.Version.
	Encoding int `json:"encoding"`
}

// Report is what a proxy sends: first when the stream opens, then whenever
// something in it changes.
type Report struct {
	Status Status `json:"status,omitzero"`
	// Inventory says that Holdings is all that the proxy holds. Otherwise it
	// is what changed since the last report. The first report is an inventory.
	Inventory bool      `json:"inventory,omitempty"`
	Holdings  []Holding `json:"holdings,omitempty"`
	// Want asks for one update with this ID, as soon as there is a difference
	// to send. Zero withdraws the request.
	Want uint64 `json:"want,omitempty"`
	// Token, if set, replaces the token that the stream was opened with.
	Token string `json:"token,omitempty"`
	// Traffic has what was counted since the last report, for at most MaxTrafficNames names.
	Traffic tally.ByHost `json:"traffic,omitempty"`
}

// Status is a proxy's view of itself.
type Status struct {
	Build Build `json:"build"`
	// Configured says that the proxy holds a whole configuration.
	Configured bool `json:"configured,omitempty"`
	// Unready is why the proxy takes no traffic, or empty if it does.
	Unready string `json:"unready,omitempty"`
	// Source names the replica that the proxy takes its configuration from.
	Source string `json:"source,omitempty"`
	// Replicas are all that the proxy is connected to. This is how the leader
	// learns of the others.
	Replicas []Replica `json:"replicas,omitempty"`
	// Requests and ServerErrors, the responses with a 5xx status, count from
	// the start of the process.
	Requests     uint64 `json:"requests,omitempty"`
	ServerErrors uint64 `json:"serverErrors,omitempty"`
}

// Ready reports whether the proxy takes traffic.
func (s Status) Ready() bool { return s.Configured && s.Unready == "" }

// Holding acknowledges one resource, or rejects it.
type Holding struct {
	Key model.Key `json:"key"`
	// Hash is that of the version last given to the proxy; empty if the
	// resource was deleted.
	Hash       model.Hash        `json:"hash,omitempty"`
	Rejections []model.Rejection `json:"rejections,omitempty"`
}

// Message is what a controller sends.
type Message struct {
	// Announcement opens the stream, and is repeated when it changes.
	Announcement *Announcement `json:"announcement,omitempty"`
	Update       *Update       `json:"update,omitempty"`
	// Counted are names that have had traffic. The proxy counts them apart, whether or not a host has them now.
	Counted []string `json:"counted,omitempty"`
}

// Announcement describes a replica, and the process settings that it has for the proxy.
type Announcement struct {
	Replica Replica `json:"replica"`
	Runtime Runtime `json:"runtime,omitzero"`
	// Zone is that of the proxy's node, if known.
	Zone string `json:"zone,omitempty"`
}

// Replica is one controller process.
type Replica struct {
	Name  string `json:"name"`
	Build Build  `json:"build"`
	// Synced says that the replica has a whole configuration to give.
	Synced bool `json:"synced,omitempty"`
	Leader bool `json:"leader,omitempty"`
}

// Runtime holds the settings of a proxy's process that can change while it runs.
type Runtime struct {
	// LogLevel is one of zap's names for a level.
	LogLevel            string `json:"logLevel,omitempty"`
	Profiling           bool   `json:"profiling,omitempty"`
	ContentionProfiling bool   `json:"contentionProfiling,omitempty"`
}

// Update answers a report's Want.
type Update struct {
	ID    uint64      `json:"id"`
	Delta model.Delta `json:"delta"`
}

// CheckEncoding returns an error unless an encoding is at most one version away from ours.
func CheckEncoding(encoding int) error {
	if encoding < model.Version-1 || encoding > model.Version+1 {
		return fmt.Errorf("encoding %d is more than one version away from this release's %d; upgrade one release at a time",
			encoding, model.Version)
	}
	return nil
}
