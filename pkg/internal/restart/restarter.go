package restart

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	appslisters "k8s.io/client-go/listers/apps/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	policylisters "k8s.io/client-go/listers/policy/v1"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	_ "knative.dev/pkg/client/injection/kube/informers/apps/v1/daemonset" // Each import has its informer started.
	_ "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment"
	_ "knative.dev/pkg/client/injection/kube/informers/apps/v1/replicaset"
	_ "knative.dev/pkg/client/injection/kube/informers/apps/v1/statefulset"
	_ "knative.dev/pkg/client/injection/kube/informers/core/v1/pod"
	"knative.dev/pkg/client/injection/kube/informers/factory"
	_ "knative.dev/pkg/client/injection/kube/informers/policy/v1/poddisruptionbudget" // Likewise.
	"knative.dev/pkg/system"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
)

// One call tries only so much, since a dry run waits out the time-out of an injector that hangs.
const (
	mostTries   = 20
	longestCall = 10 * time.Second
)

// Restarter restarts workloads. It is safe for concurrent use.
type Restarter struct {
	client kubernetes.Interface
	// home is the namespace of the Lease.
	home    string
	backoff time.Duration
	now     func() time.Time

	pods         corelisters.PodLister
	deployments  appslisters.DeploymentLister
	replicaSets  appslisters.ReplicaSetLister
	statefulSets appslisters.StatefulSetLister
	daemonSets   appslisters.DaemonSetLister
	budgets      policylisters.PodDisruptionBudgetLister

	mu       sync.Mutex
	refusals map[refusalKey]refusal
	// attempts repeats the histories, since an operator may wipe its workload's annotations after each restart.
	attempts map[attemptKey]attempt
}

// New belongs in a controller's constructor, before the informers start.
func New(ctx context.Context) *Restarter {
	trimCaches(factory.Get(ctx))
	return newRestarter(kubeclient.Get(ctx), factory.Get(ctx), system.Namespace(), backoffFrom(ctx))
}

func newRestarter(client kubernetes.Interface, caches informers.SharedInformerFactory, home string, backoff time.Duration) *Restarter {
	apps := caches.Apps().V1()
	return &Restarter{
		client: client, home: home, backoff: backoff, now: time.Now,
		pods:         caches.Core().V1().Pods().Lister(),
		deployments:  apps.Deployments().Lister(),
		replicaSets:  apps.ReplicaSets().Lister(),
		statefulSets: apps.StatefulSets().Lister(),
		daemonSets:   apps.DaemonSets().Lister(),
		budgets:      caches.Policy().V1().PodDisruptionBudgets().Lister(),
		refusals:     map[refusalKey]refusal{},
		attempts:     map[attemptKey]attempt{},
	}
}

// pass is one call of Restart.
type pass struct {
	*Restarter
	Request
	// at is the time of the call, and opens that from which the window allows restarts.
	at, opens  time.Time
	namespaces map[string]*namespace
}

// Restart begins what restarts it may, and does not wait for them. Call it again, with
// the pods that are still wrong, until there is none. The Report holds also beside an error.
func (r *Restarter) Restart(ctx context.Context, request Request) (Report, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := &pass{Restarter: r, Request: request, at: r.now(), namespaces: map[string]*namespace{}}
	if err := p.readWindow(ctx); err != nil {
		p.Hold = cmp.Or(p.Hold, "the Mesh's maintenance window is invalid: "+err.Error())
	}
	p.forgetOldRefusals()
	p.forgetOldAttempts()

	workloads := r.owners(request.Pods)
	var due []*workload
	for _, w := range workloads {
		if w.verdict = p.judge(w); w.verdict == nil {
			w.verdict = cmp.Or(p.lastRefusal(w).verdict, say(v1alpha1.WorkloadQueued, "it waits for its turn"))
			due = append(due, w)
		}
	}
	started, err := p.startSome(ctx, due)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		err = nil // Another caller has just taken a turn.
	}
	report := Report{Workloads: states(workloads), Started: states(started)}
	report.Sort()
	return report, err
}

func (p *pass) readWindow(ctx context.Context) (err error) {
	if window := p.Policy.Window; window != nil && p.Urgency == Routine {
		p.opens, err = window.Next(ctx, p.at)
	}
	return err
}

// startSome takes last those that were refused last, so that they cannot keep the others waiting.
func (p *pass) startSome(ctx context.Context, due []*workload) (started []*workload, _ error) {
	due = slices.DeleteFunc(due, p.justRefused)
	if len(due) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(due, func(a, b *workload) int { return p.lastRefusal(a).at.Compare(p.lastRefusal(b).at) })
	turns, err := p.readTurns(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the restarts under way: %w", err)
	}
	tries := 0
	for _, w := range due {
		if tries == mostTries || p.now().Sub(p.at) > longestCall {
			break
		}
		if !turns.mayStart(w) {
			continue
		}
		tries++
		began, err := p.start(ctx, w, turns)
		if err != nil {
			return started, fmt.Errorf("restarting %s: %w", w.key, err)
		}
		if began {
			started = append(started, w)
		}
	}
	return started, nil
}

func states(workloads []*workload) (all []v1alpha1.WorkloadState) {
	for _, w := range workloads {
		all = append(all, v1alpha1.WorkloadState{Kind: w.Kind, Namespace: w.Namespace, Name: w.Name, Reason: w.verdict.reason, Message: w.verdict.message})
	}
	return all
}
