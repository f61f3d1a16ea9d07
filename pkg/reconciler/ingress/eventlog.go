package ingress

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/reference"
	"knative.dev/pkg/system"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	edgev1alpha1 "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/translate"
)

const (
	eventSource     = "lintel"
	maxEventMessage = 1024
	// maxEventPrefix leaves room for the hash within the length of a name.
	maxEventPrefix = 200
	// eventLifetime is how long the API server keeps an event, by default.
	eventLifetime = time.Hour
)

// eventKinds knows the API version of every kind that is translated, which informers leave out of their objects.
var eventKinds = sync.OnceValue(func() *runtime.Scheme {
	kinds := runtime.NewScheme()
	utilruntime.Must(errors.Join(scheme.AddToScheme(kinds), gatewayv1.Install(kinds), edgev1alpha1.AddToScheme(kinds)))
	return kinds
})

// eventLog records each event once. An event's name derives from its content, so a restart or a new leader repeats none.
// client-go's recorder would repeat them, and drops events when many objects have one at once.
type eventLog struct {
	client corev1client.EventsGetter
	logger *zap.SugaredLogger
	// forbidden is logged once, as it holds for every event of a namespace.
	forbidden sync.Once

	mu sync.Mutex
	// Only one worker at a time has a given key, so a history needs no lock of its own.
	histories map[translate.Key]history
}

// history maps the names of an object's recorded events to when they ceased to hold, or to zero while they stand.
type history map[string]time.Time

func newEventLog(client corev1client.EventsGetter, logger *zap.SugaredLogger) *eventLog {
	return &eventLog{client: client, logger: logger, histories: map[translate.Key]history{}}
}

func (l *eventLog) forget(key translate.Key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.histories, key)
}

// record writes the events that are new. If the list is complete, those that it lacks have ceased, and may recur.
func (l *eventLog) record(ctx context.Context, key translate.Key, object translate.Object, events []event, complete bool) error {
	if key.Namespace == "" {
		return nil
	}
	l.mu.Lock()
	past := l.histories[key]
	l.mu.Unlock()

	next := history{}
	for name, ceased := range past {
		if ceased.IsZero() && complete {
			ceased = time.Now()
		}
		if ceased.IsZero() || time.Since(ceased) < eventLifetime {
			next[name] = ceased
		}
	}
	var errs []error
	for _, e := range events {
		name := eventName(object, e)
		if ceased, known := past[name]; !known || !ceased.IsZero() {
			if err := l.write(ctx, object, name, e, known); err != nil {
				errs = append(errs, fmt.Errorf("recording an event: %w", err))
				continue
			}
		}
		next[name] = time.Time{}
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.histories[key] = next; len(next) == 0 {
		delete(l.histories, key)
	}
	return errors.Join(errs...)
}

// write creates an event. If it exists, only a recurrence is news, and moves its time forward.
func (l *eventLog) write(ctx context.Context, object translate.Object, name string, e event, recurs bool) error {
	involved, err := reference.GetReference(eventKinds(), object.(runtime.Object))
	if err != nil {
		return err
	}
	now := metav1.Now()
	record := &corev1.Event{
		ObjectMeta:          metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: name},
		InvolvedObject:      *involved,
		Type:                corev1.EventTypeNormal,
		Reason:              e.reason,
		Message:             strings.ToValidUTF8(e.message[:min(len(e.message), maxEventMessage)], ""),
		Source:              corev1.EventSource{Component: eventSource},
		ReportingController: eventSource,
		ReportingInstance:   system.PodName(),
		FirstTimestamp:      now,
		LastTimestamp:       now,
		Count:               1,
	}
	if e.warning {
		record.Type = corev1.EventTypeWarning
	}

	events := l.client.Events(record.Namespace)
	_, err = events.Create(ctx, record, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) && recurs {
		patch := fmt.Appendf(nil, `{"lastTimestamp":%q}`, now.UTC().Format(time.RFC3339))
		_, err = events.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	switch {
	case apierrors.IsAlreadyExists(err), apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return nil
	case apierrors.IsForbidden(err):
		l.forbidden.Do(func() { l.logger.Warnw("Dropping events; grant the right, or give --events=false", zap.Error(err)) })
		return nil
	default:
		return err
	}
}

func eventName(object translate.Object, e event) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", object.GetUID(), e.reason, e.message, e.occasion))
	name := object.GetName()
	return fmt.Sprintf("%s.%x", strings.TrimRight(name[:min(len(name), maxEventPrefix)], ".-"), sum[:8])
}
