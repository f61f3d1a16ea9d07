package work

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"knative.dev/pkg/logging"

	fleet "lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	fleetclient "lintel.dev/lintel/pkg/client/fleet/clientset/versioned"
	typedfleet "lintel.dev/lintel/pkg/client/fleet/clientset/versioned/typed/fleet/v1alpha1"
	fleetinformers "lintel.dev/lintel/pkg/client/fleet/informers/externalversions/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/agent/report"
)

const (
	warningTimeout = 3 * time.Second
	firstRetry     = 250 * time.Millisecond
	slowestRetry   = 15 * time.Second
)

// hub passes a site's Assignments to its bundles, and their answers back.
type hub struct {
	worker      *Worker
	namespace   string
	assignments typedfleet.AssignmentInterface
	cache       cache.Store
	// queue has the Bundles whose answers may differ from what the hub holds.
	queue workqueue.TypedRateLimitingInterface[string]

	// sending orders the writes, so that an old answer never lands on a new one, and guards sent.
	sending chan struct{}
	sent    map[string]sentAnswer
}

// sentAnswer is a write that the cache may not show yet.
type sentAnswer struct {
	over   string
	status *fleet.AssignmentStatus
}

// Follow takes the site's Assignments from a hub, and reports there, until ctx ends. It outlasts the hub's outages.
func (w *Worker) Follow(ctx context.Context, client fleetclient.Interface, site, namespace string) error {
	select {
	case <-ctx.Done():
		return nil
	case <-w.loaded:
	}
	informer := fleetinformers.NewAssignmentInformer(client, namespace, 0, nil)
	h := &hub{
		worker: w, namespace: namespace, assignments: client.FleetV1alpha1().Assignments(namespace), cache: informer.GetStore(),
		queue:   workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstRetry, slowestRetry)),
		sending: make(chan struct{}, 1), sent: map[string]sentAnswer{},
	}
	defer h.queue.ShutDown()
	handler := cache.ResourceEventHandlerFuncs{AddFunc: h.pass, UpdateFunc: func(_, item any) { h.pass(item) }, DeleteFunc: h.withdraw}
	if _, err := informer.AddEventHandler(handler); err != nil {
		return err
	}
	w.hub.Store(h)
	defer w.hub.CompareAndSwap(h, nil)

	reporter := report.Reporter{
		Sites: client.FleetV1alpha1().Sites(), Name: site, Period: w.options.ReportPeriod, Describe: w.site.Describe, Overview: w.meter.latest,
	}
	var running sync.WaitGroup
	running.Go(func() {
		w.uplink.run(ctx, func(ctx context.Context) bool { return answersAnew(ctx, client.FleetV1alpha1().RESTClient()) }, w.wakeAll)
	})
	running.Go(func() { informer.RunWithContext(ctx) })
	running.Go(func() { reporter.Run(ctx) })
	context.AfterFunc(ctx, h.queue.ShutDown)
	for h.sendNext(ctx) {
	}
	running.Wait()
	return nil
}

func (h *hub) pass(item any) {
	assignment := item.(*fleet.Assignment)
	h.worker.offer(assignment.Name, &assignment.Spec)
	h.queue.Add(assignment.Name)
}

// withdraw takes nothing away from the site.
func (h *hub) withdraw(item any) {
	if name, err := cache.DeletionHandlingObjectToName(item); err == nil {
		h.worker.offer(name.Name, nil)
		h.queue.Add(name.Name)
	}
}

func (h *hub) sendNext(ctx context.Context) bool {
	name, closed := h.queue.Get()
	if closed {
		return false
	}
	defer h.queue.Done(name)
	attempt, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := h.sendAnswer(attempt, name); err == nil {
		h.queue.Forget(name)
	} else if ctx.Err() == nil {
		if h.queue.NumRequeues(name) == 0 {
			logging.FromContext(ctx).Warnw("Cannot report to the hub; trying again", "bundle", name, zap.Error(err))
		}
		h.queue.AddRateLimited(name)
	}
	return true
}

// sendAnswer writes an Assignment's status, if it has an answer that the hub lacks.
func (h *hub) sendAnswer(ctx context.Context, name string) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case h.sending <- struct{}{}:
		defer func() { <-h.sending }()
	}
	item, found, _ := h.cache.GetByKey(cache.NewObjectName(h.namespace, name).String())
	if !found {
		delete(h.sent, name)
		return nil
	}
	assignment, answer := item.(*fleet.Assignment), h.worker.answer(name)
	held := &assignment.Status
	if last := h.sent[name]; last.status != nil && last.over == assignment.ResourceVersion {
		held = last.status
	}
	if answer == nil || answer.ID != assignment.Spec.ID || equality.Semantic.DeepEqual(answer, held) {
		return nil
	}
	patch, err := json.Marshal([]struct {
		Op    string                  `json:"op"`
		Path  string                  `json:"path"`
		Value *fleet.AssignmentStatus `json:"value"`
	}{{"add", "/status", answer}})
	if err != nil {
		return err
	}
	_, err = h.assignments.Patch(ctx, name, types.JSONPatchType, patch, metav1.PatchOptions{}, "status")
	if err == nil {
		h.sent[name] = sentAnswer{assignment.ResourceVersion, answer}
	} else if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
