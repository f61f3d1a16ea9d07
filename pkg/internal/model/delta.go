package model

// Delta is one change to a set of resources.
type Delta struct {
	// Snapshot says that Put is the whole set, and all else is to be deleted.
	// A proxy is ready once it has applied its first snapshot.
	Snapshot bool    `json:"snapshot,omitempty"`
	Put      []Entry `json:"put,omitempty"`
	Delete   []Key   `json:"delete,omitempty"`
}

// Empty reports whether applying the delta would change nothing.
func (d Delta) Empty() bool {
	return !d.Snapshot && len(d.Put) == 0 && len(d.Delete) == 0
}

// Rejection says that a receiver could not serve a resource, or a part of it,
// as written. A route that was rejected answers 503; a resource that could
// not be read at all leaves its last good version in place.
type Rejection struct {
	Key  Key  `json:"key"`
	Hash Hash `json:"hash"`
	// Origin names the object behind a rejected route, if there is one.
	Origin Origin `json:"origin,omitzero"`
	Reason string `json:"reason"`
}

// Receiver takes changes: a proxy in the same process, or a stream to many.
type Receiver interface {
	// Apply puts a delta into effect. One rejected resource never holds up
	// the others.
	Apply(Delta) []Rejection
}
