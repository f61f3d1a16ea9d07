package restart

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	historyAnnotation = "trust.lintel.dev/restarts"
	formatVersion     = 1

	mostAttempts  = 5
	backoffFactor = 3
	// Pods that were made so long after the last attempt are a new incident, and not its outcome.
	incidentGap = time.Hour
	// attemptLasts is how long an attempt is kept in memory.
	attemptLasts = 24 * time.Hour
)

// history is kept in an annotation of the workload, and is written together with each restart.
type history struct {
	Version int               `json:"version"`
	Causes  map[Cause]attempt `json:"causes"`
}

type attempt struct {
	Goal  string    `json:"goal"`
	Count int       `json:"count"`
	At    time.Time `json:"at"`
	// An attempt by eviction takes as many pods as were wrong when it began.
	Evicted       types.UID `json:"evicted,omitempty"`
	EvictionsLeft int       `json:"evictionsLeft,omitempty"`
}

// readHistory takes an annotation that cannot be read for none, and the next restart replaces it.
func readHistory(meta *metav1.ObjectMeta) history {
	var h history
	if json.Unmarshal([]byte(meta.Annotations[historyAnnotation]), &h) != nil || h.Causes == nil {
		h.Causes = map[Cause]attempt{}
	}
	h.Version = formatVersion
	return h
}

func (h history) latest() (at time.Time) {
	for _, a := range h.Causes {
		at = latest(at, a.At)
	}
	return at
}

func (h history) evicted(pod types.UID) bool {
	for _, a := range h.Causes {
		if a.Evicted == pod {
			return true
		}
	}
	return false
}

type attemptKey struct {
	workload types.UID
	cause    Cause
}

func (p *pass) attemptKey(w *workload) attemptKey { return attemptKey{w.meta.UID, p.Cause} }

func (p *pass) forgetOldAttempts() {
	maps.DeleteFunc(p.attempts, func(_ attemptKey, a attempt) bool { return p.at.Sub(a.At) > attemptLasts })
}

// lastAttempt is zero if none was made for this goal and this incident.
func (p *pass) lastAttempt(w *workload) attempt {
	last, stored := readHistory(w.meta).Causes[p.Cause]
	if !stored {
		last = p.attempts[p.attemptKey(w)]
	}
	itsOutcome := func(pod *corev1.Pod) bool { return pod.CreationTimestamp.Sub(last.At) < incidentGap }
	if last.Goal != p.Goal || !slices.ContainsFunc(w.wrong, itsOutcome) {
		return attempt{}
	}
	return last
}

// continues reports whether the next eviction is still part of this attempt.
func (a attempt) continues(w *workload) bool {
	return a.Evicted != "" && (a.EvictionsLeft > 0 || w.evicts && a.Evicted == w.victim().UID)
}

func (a attempt) next(backoff time.Duration) time.Time {
	for range a.Count - 1 {
		backoff *= backoffFactor
	}
	return a.At.Add(backoff)
}

// nextAttempt is what the history says once the workload's restart has begun.
func (p *pass) nextAttempt(w *workload) attempt {
	last := p.lastAttempt(w)
	next := attempt{Goal: p.Goal, Count: last.Count, At: p.at.UTC()}
	left := last.EvictionsLeft
	if !last.continues(w) {
		next.Count, left = last.Count+1, len(w.wrong)
	} else if w.evicts && last.Evicted == w.victim().UID {
		left++ // The same eviction is tried again.
	}
	if w.evicts {
		next.Evicted, next.EvictionsLeft = w.victim().UID, left-1
	}
	return next
}
