package work

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"time"

	fleet "lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/apply"
	"lintel.dev/lintel/pkg/internal/tally"
)

const (
	// recordVersion rises only with a change that an earlier release must not read.
	recordVersion = 1
	// maxRecordBytes leaves a Secret room for the inventory and the counts that are added later.
	maxRecordBytes = 900 << 10
	maxPlainBytes  = 32 << 20
	maxFailures    = 16
)

// record is the local copy of a Bundle: all that a site needs to keep it, judge it and undo it without a hub.
type record struct {
	Version int `json:"version"`
	// Issued is the time of the newest request taken, and Status the answer to it.
	Issued time.Time              `json:"issued,omitzero"`
	Status fleet.AssignmentStatus `json:"status,omitzero"`

	// Current is what the cluster should hold, and Fallback the last good one before it. Either may be empty.
	Current  release `json:"current,omitzero"`
	Fallback release `json:"fallback,omitzero"`
	// Goal is the phase that a request in progress leads to, or empty if none is.
	Goal fleet.AssignmentPhase `json:"goal,omitempty"`
	// Removed says that the record itself is to go, once its objects have.
	Removed bool `json:"removed,omitempty"`
	// Trial is set for as long as Current may yet be undone.
	Trial *trial `json:"trial,omitempty"`
	// Baseline stands in for recent traffic that an undone change has spoilt.
	Baseline baseline `json:"baseline,omitzero"`
	// Failures are the answers to the last requests that failed.
	Failures  []fleet.AssignmentStatus `json:"failures,omitempty"`
	Inventory []apply.Ref              `json:"inventory,omitempty"`
}

type trial struct {
	Check fleet.Check `json:"check"`
	Scope scope       `json:"scope"`
	// Before and After have only the names within Scope.
	Before tally.ByHost `json:"before"`
	After  tally.ByHost `json:"after"`
	// Soaked is when the soak time ended, or zero until then.
	Soaked time.Time `json:"soaked,omitzero"`
	// Spared says that the change is known not to have cut the site off from its hub.
	Spared bool `json:"spared,omitempty"`
}

type baseline struct {
	Hosts  []string     `json:"hosts"`
	Counts tally.ByHost `json:"counts"`
	Until  time.Time    `json:"until"`
}

func (r record) encode() ([]byte, error) {
	r.Version = recordVersion
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if err := json.NewEncoder(writer).Encode(r); err != nil {
		return nil, err
	}
	err := writer.Close()
	return packed.Bytes(), err
}

func decodeRecord(packed []byte) (record, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return record{}, err
	}
	plain, err := io.ReadAll(io.LimitReader(reader, maxPlainBytes))
	if err != nil {
		return record{}, err
	}
	var r record
	err = json.Unmarshal(plain, &r)
	if r.Version > recordVersion || err == nil && r.Version < 1 {
		return record{}, fmt.Errorf("it has the format %d, and this agent reads %d", r.Version, recordVersion)
	} else if err != nil {
		return record{}, err
	}
	return r, nil
}
