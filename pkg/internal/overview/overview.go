// Package overview is the state of a whole installation, as its leader
// publishes it in one ConfigMap of bounded size.
package overview

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"lintel.dev/lintel/pkg/internal/finding"
)

const (
	// ConfigMapName and Key say where, in the system namespace, the overview is.
	ConfigMapName = "lintel-status"
	Key           = "status.json"

	// Heartbeat is how often, at least, the leader writes when only counts have changed, or nothing has.
	Heartbeat = 15 * time.Second
	// staleAfter allows for a change of leader.
	staleAfter = 5 * Heartbeat
	// maxBytes is the API server's limit for a ConfigMap, less the key.
	maxBytes = 1<<20 - len(Key)
)

// ErrUnpublished means that no leader has written yet.
var ErrUnpublished = errors.New("no controller has published a status yet")

// Overview is what `lintel status` shows. Its lists may be cut short; its totals never are.
type Overview struct {
	Updated     time.Time    `json:"updated"`
	Totals      Totals       `json:"totals"`
	Controllers []Controller `json:"controllers"`
	Proxies     []Proxy      `json:"proxies"`
	Objects     []Object     `json:"objects"`
	Census      Census       `json:"census,omitzero"`
	Traffic     Traffic      `json:"traffic,omitzero"`
}

// Totals count everything, listed or not.
type Totals struct {
	Proxies       int `json:"proxies"`
	ProxiesInSync int `json:"proxiesInSync"`
	// Objects is the number of those with findings.
	Objects int `json:"objects"`
	// Requests and ServerErrors are sums over the connected proxies, and so fall when one stops.
	Requests     uint64 `json:"requests"`
	ServerErrors uint64 `json:"serverErrors"`
}

// Controller is one replica of the controller.
type Controller struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Leader  bool   `json:"leader"`
	// Synced says that the replica has translated the whole cluster, and can feed a proxy.
	Synced bool `json:"synced"`
}

// State is how a proxy stands with a controller.
type State string

// The states of a proxy.
const (
	// InSync is ready, and holds every resource as the controller does.
	InSync State = "InSync"
	// Behind is ready, and lacks some change.
	Behind State = "Behind"
	// Unready is connected, and takes no traffic.
	Unready State = "Unready"
	// Disconnected takes traffic, and has no stream to the controller.
	Disconnected State = "Disconnected"
)

// States lists every State.
func States() []State { return []State{InSync, Behind, Unready, Disconnected} }

// Proxy is one proxy, as a controller sees it.
type Proxy struct {
	Name    string `json:"name"`
	Group   string `json:"group,omitempty"`
	Node    string `json:"node,omitempty"`
	Version string `json:"version,omitempty"`
	State   State  `json:"state"`
	// Reason is why the proxy is unready.
	Reason string `json:"reason,omitempty"`
	// Source is the controller that it takes its configuration from.
	Source string `json:"source,omitempty"`
	// Pending and Rejected count resources.
	Pending  int `json:"pending"`
	Rejected int `json:"rejected"`
	// Requests and ServerErrors, the responses with a 5xx status, count from the start of its process.
	Requests     uint64 `json:"requests"`
	ServerErrors uint64 `json:"serverErrors"`
}

// Object is an object with findings.
type Object struct {
	finding.Object
	// Findings has the gravest first, and Omitted counts those that follow.
	Findings []Finding `json:"findings"`
	Omitted  int       `json:"omitted,omitempty"`
}

// Finding is a finding in brief.
type Finding struct {
	Severity finding.Severity `json:"severity"`
	// Detail has the field, the message and the fix.
	Detail string `json:"detail"`
}

// Stale reports whether the leader has stopped writing.
func (o *Overview) Stale(now time.Time) bool { return now.Sub(o.Updated) > staleAfter }

// Encode returns the data of the ConfigMap. Should every list be at its longest, the findings make room.
func (o *Overview) Encode() (map[string]string, error) {
	for fitted := *o; ; fitted.Objects = fitted.Objects[:len(fitted.Objects)/2] {
		encoded, err := json.Marshal(fitted)
		if len(encoded) <= maxBytes || len(fitted.Objects) == 0 {
			return map[string]string{Key: string(encoded)}, err
		}
	}
}

// Parse reads the data of the ConfigMap.
func Parse(data map[string]string) (*Overview, error) {
	text, found := data[Key]
	if !found {
		return nil, ErrUnpublished
	}
	var parsed Overview
	if err := json.Unmarshal([]byte(text), &parsed); err != nil {
		return nil, fmt.Errorf("%s of ConfigMap %s: %w", Key, ConfigMapName, err)
	}
	return &parsed, nil
}
