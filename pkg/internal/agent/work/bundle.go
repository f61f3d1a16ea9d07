package work

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"knative.dev/pkg/logging"

	fleet "lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/apply"
	"lintel.dev/lintel/pkg/internal/overview"
)

// The reasons in an Assignment's status and in events.
const (
	reasonRefused     = "Refused"
	reasonApplyFailed = "ApplyFailed"
	reasonNotServed   = "NotServed"
	reasonNoCounts    = "NoCounts"
	reasonCutOff      = "CutOff"
	reasonSteppedBack = "SteppedBack"
	reasonResumed     = "Resumed"
	reasonAborted     = fleet.AssignmentAborted
	reasonWaiting     = fleet.AssignmentWaiting
	reasonStale       = "Stale"
	reasonUnknown     = "UnknownAction"
	reasonUnreadable  = "LocalCopyUnreadable"
	reasonRetrying    = "Retrying"
	reasonRepaired    = "DriftRepaired"
)

const (
	// busyPeriod is the pause between two steps while a request is in progress, or after a failure.
	busyPeriod  = 2 * time.Second
	stepTimeout = 5 * time.Minute
	// maxMessageBytes is the limit of an Assignment's status.
	maxMessageBytes = 1024
)

// bundle keeps one Bundle at the site, on a goroutine of its own so that it holds up no other.
type bundle struct {
	worker *Worker
	name   string
	woken  chan struct{}
	// request is the hub's latest, and answer is what the hub should be told. Either may be nil.
	request atomic.Pointer[fleet.AssignmentSpec]
	answer  atomic.Pointer[fleet.AssignmentStatus]

	// The rest is the goroutine's own.
	record
	unsaved bool
	// unreadable is why the local copy cannot be used. It is then left as it is, and so are the objects.
	unreadable error
	applier    *apply.Applier
	progress   progress
	// due is when the next pass is, and trouble what went wrong in the last.
	due     time.Time
	trouble error
}

// progress is how far Current has come. A restart loses it, and so begins again.
type progress struct {
	began time.Time
	// result is that of the last pass, or nil if there was none.
	result apply.Result
	passed bool
	// replaced has the stamps that the controller must let go of, and outdated is an overview from before the last write.
	replaced sets.Set[string]
	outdated *overview.Overview

	// served is when Current was first seen served, by the agent's clock and by the controller's.
	served, servedThere time.Time
	// counted is the overview up to which the trial has counted.
	counted *overview.Overview
	// reported is when the status last got new counts.
	reported time.Time
	// steppedBack is set while Fallback stands in for a Current that may have cut the site off.
	steppedBack time.Time
}

func newBundle(w *Worker, name string) *bundle {
	b := &bundle{worker: w, name: name, woken: make(chan struct{}, 1)}
	b.applier = apply.New(w.site, apply.Options{
		Manager: "lintel-bundle-" + name, Inventory: inventory{b},
		Allow: func(ref apply.Ref) error { return w.options.allow(ref, w.site.Home()) },
	})
	b.begin()
	return b
}

// begin starts the way to Current.
func (b *bundle) begin() {
	b.progress, b.due, b.unsaved = progress{began: time.Now(), replaced: sets.New[string]()}, time.Time{}, true
	b.trouble = nil
}

func (b *bundle) restore(packed []byte) {
	var err error
	if b.record, err = decodeRecord(packed); err != nil {
		b.unreadable = fmt.Errorf("the Secret %s/%s cannot be read: %w; run the agent that wrote it, or delete it and restart the agent",
			b.worker.options.StateNamespace, b.name, err)
	}
}

func (b *bundle) run(ctx context.Context) {
	ctx = logging.WithLogger(ctx, logging.FromContext(ctx).With("bundle", b.name))
	if b.unreadable != nil {
		b.announce(ctx, corev1.EventTypeWarning, reasonUnreadable, b.unreadable.Error())
	}
	if b.Goal != "" {
		b.abort(ctx)
	}
	var complaint string
	for ctx.Err() == nil {
		err := b.guardedStep(ctx)
		if err == nil {
			complaint = ""
		} else if err.Error() != complaint && ctx.Err() == nil {
			complaint = err.Error()
			b.announce(ctx, corev1.EventTypeWarning, reasonRetrying, complaint)
		}
		if gone := b.Status.ID == "" || b.Removed && b.Goal == ""; gone && err == nil && b.unreadable == nil && b.worker.retire(b) {
			return
		}
		pause := b.worker.options.DriftPeriod
		if err != nil || b.Goal != "" {
			pause = min(pause, busyPeriod)
		}
		if until := time.Until(b.due); until > 0 {
			pause = min(pause, until)
		}
		select {
		case <-ctx.Done():
		case <-b.woken:
		case <-time.After(pause):
		}
	}
}

// abort marks a request that the last agent left half done. It is then done again from the start, soak and all.
func (b *bundle) abort(ctx context.Context) {
	if b.Trial != nil {
		clear(b.Trial.After)
	}
	if b.Goal != fleet.AssignmentFailed {
		b.setStatus(fleet.AssignmentApplying, reasonAborted, "the agent stopped before it had finished, and has begun again")
	}
	b.announce(ctx, corev1.EventTypeWarning, reasonAborted, fmt.Sprintf("Request %s was half done when the agent stopped, and is done again", b.Status.ID))
}

func (b *bundle) guardedStep(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			logging.FromContext(ctx).Errorw("Panic while keeping a Bundle", zap.Any("cause", cause), zap.ByteString("stack", debug.Stack()))
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return b.step(ctx)
}

// step does what can be done now. A request that cannot be taken yet does not stop the care of the last one.
func (b *bundle) step(ctx context.Context) error {
	request := b.request.Load()
	held, takeErr := b.take(ctx, request)
	if b.unreadable != nil || b.Status.ID == "" {
		b.publish(held)
		return takeErr
	}
	b.converge(ctx)
	if b.advance(ctx); b.due.IsZero() { // It wants other objects now.
		b.converge(ctx)
		b.advance(ctx)
	}
	var saveErr error
	if b.unsaved {
		saveErr = b.save(ctx)
	}
	if held == nil {
		held = b.status()
	}
	b.publish(held)
	return errors.Join(takeErr, b.trouble, saveErr)
}

// converge runs a pass if one is due.
func (b *bundle) converge(ctx context.Context) {
	if time.Now().Before(b.due) {
		return
	}
	// Also at rest, in case somebody has deleted the copy. Going back must not wait for it, so the step reports a failure.
	_ = b.save(ctx)
	before := b.worker.meter.latest()
	result, err := b.applier.Apply(ctx, b.wanted().Objects)
	b.progress.result, b.progress.passed, b.trouble = result, true, errors.Join(err, result.Err())

	var written []string
	for _, outcome := range result {
		if outcome.Action == apply.Unchanged || outcome.Action == apply.Failed {
			continue
		}
		recordWrite(ctx, outcome.Action)
		written, b.progress.outdated = append(written, outcome.Ref.String()), before
		if outcome.Replaced != nil && b.Goal != "" {
			b.progress.replaced.Insert(stampOf(outcome.Replaced))
		}
	}
	if len(written) > 0 && b.Goal == "" {
		b.announce(ctx, corev1.EventTypeNormal, reasonRepaired, "Restored "+strings.Join(written, ", "))
	}

	pause := b.worker.options.DriftPeriod
	if b.Goal != "" && (b.trouble != nil || unreadyWorkload(result) != "") {
		pause = min(pause, busyPeriod)
	}
	b.due = time.Now().Add(pause)
}

func (b *bundle) save(ctx context.Context) error {
	var err error
	if b.Removed && b.Goal == "" {
		if b.unsaved {
			err = b.worker.site.Forget(ctx, b.name)
		}
	} else {
		var packed []byte
		if packed, err = b.encode(); err == nil {
			err = b.worker.site.Save(ctx, b.name, packed)
		}
	}
	if b.unsaved = err != nil; err != nil {
		return fmt.Errorf("saving the local copy: %w", err)
	}
	return nil
}

func (b *bundle) setStatus(phase fleet.AssignmentPhase, reason, message string) {
	if message = clip(message); phase != b.Status.Phase || reason != b.Status.Reason || message != b.Status.Message {
		b.Status.Phase, b.Status.Reason, b.Status.Message, b.unsaved = phase, reason, message, true
	}
}

// status returns nil for a beginning that is not worth a write to the hub, as no soak follows it.
func (b *bundle) status() *fleet.AssignmentStatus {
	status := b.Status
	status.Revision = b.Current.Revision
	switch {
	case b.trouble != nil && status.Phase == fleet.AssignmentFailed:
		status.Message = clip(status.Message + "; the way back is held up: " + b.trouble.Error())
	case b.trouble != nil:
		status.Reason, status.Message = reasonRetrying, clip(b.trouble.Error())
	case status.Phase == fleet.AssignmentApplying && status.Reason == "" && !b.soaks():
		return nil
	}
	return &status
}

func (b *bundle) soaks() bool { return b.Trial != nil && b.Trial.Check.Soak.Duration > 0 }

func (b *bundle) publish(status *fleet.AssignmentStatus) {
	b.answer.Store(status)
	if hub := b.worker.hub.Load(); hub != nil {
		hub.queue.Add(b.name)
	}
}

func (b *bundle) announce(ctx context.Context, eventType, reason, message string) {
	level := zap.InfoLevel
	if eventType == corev1.EventTypeWarning {
		level = zap.WarnLevel
	}
	message = clip(message)
	logging.FromContext(ctx).Logw(level, message, "reason", reason)
	recordEvent(ctx, reason)
	b.worker.site.Announce(ctx, b.name, eventType, reason, message)
}

func clip(message string) string {
	message = strings.ReplaceAll(message, "\n", "; ")
	if len(message) <= maxMessageBytes {
		return message
	}
	return strings.ToValidUTF8(message[:maxMessageBytes-len("...")], "") + "..."
}

// inventory keeps the applier's in the local copy.
type inventory struct{ *bundle }

func (i inventory) Load(context.Context) ([]apply.Ref, error) { return i.Inventory, nil }

// Save lets a failed request be undone even if the copy cannot be written. The step tries that again, and reports it.
func (i inventory) Save(ctx context.Context, refs []apply.Ref) error {
	last := i.Inventory
	i.Inventory = refs
	if err := i.save(ctx); err != nil && i.Goal != fleet.AssignmentFailed {
		i.Inventory = last
		return err
	}
	return nil
}
