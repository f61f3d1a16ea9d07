package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	appslisters "k8s.io/client-go/listers/apps/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"knative.dev/pkg/apis"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	pkgreconciler "knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	meshreconciler "lintel.dev/lintel/pkg/client/trust/injection/reconciler/trust/v1alpha1/mesh"
	trustlisters "lintel.dev/lintel/pkg/client/trust/listers/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/mesh/controlplane"
	"lintel.dev/lintel/pkg/internal/mesh/edge"
	"lintel.dev/lintel/pkg/internal/pki"
	"lintel.dev/lintel/pkg/internal/restart"
	"lintel.dev/lintel/pkg/internal/rotation"
)

const (
	// busyPeriod is the time between passes while something moves.
	busyPeriod = time.Second
	// waitingPeriod is that while a Mesh waits for a person, a window or an expiry.
	waitingPeriod = 5 * time.Second
	// mostWrites bounds the writes to one chain in one pass, should somebody else undo each.
	mostWrites = 8
)

type reconciler struct {
	client      kubernetes.Interface
	meshes      trustlisters.MeshLister
	pods        corelisters.PodLister
	namespaces  corelisters.NamespaceLister
	deployments appslisters.DeploymentLister
	restarter   *restart.Restarter
	installer   *controlplane.Installer
	joiner      *edge.Joiner
	period      time.Duration
}

var _ meshreconciler.Interface = (*reconciler)(nil)

// pass is one reconcile of one Mesh.
type pass struct {
	*reconciler
	mesh      *v1alpha1.Mesh
	namespace string
	evidence  evidence
	authority authority

	// bundle is what is published, and restarts what the decisions have asked for.
	bundle                          pki.Certificates
	identityRestart, webhookRestart rotation.Restart
	busy, waiting                   bool
	// openOrders are those that this pass has placed with cert-manager, and still needs.
	openOrders []string
}

// ReconcileKind implements meshreconciler.Interface. Each failure is a condition, and the next pass is
// never far off: the back-off of a returned error could outlast a certificate.
func (r *reconciler) ReconcileKind(ctx context.Context, mesh *v1alpha1.Mesh) pkgreconciler.Event {
	mesh.SetDefaults(ctx)
	p := &pass{reconciler: r, mesh: mesh, namespace: mesh.Spec.Namespace}
	p.authority = p.chooseAuthority()
	before := mesh.Status.State
	p.run(ctx)
	mesh.Summarize()

	switch state := mesh.Status.State; {
	case state == v1alpha1.MeshSuspended && before != state:
		p.announce(ctx, corev1.EventTypeNormal, "Suspended", "Nothing is changed, and no certificate renewed, until spec.suspend is cleared")
	case before == v1alpha1.MeshSuspended && before != state:
		p.announce(ctx, corev1.EventTypeNormal, "Resumed", "Certificates are renewed again")
	}
	switch {
	case p.busy:
		return controller.NewRequeueAfter(busyPeriod)
	case p.waiting, mesh.Status.State != v1alpha1.MeshReady && !mesh.Spec.Suspend:
		return controller.NewRequeueAfter(min(waitingPeriod, r.period))
	default:
		return controller.NewRequeueAfter(r.period)
	}
}

func (p *pass) run(ctx context.Context) {
	if err := cmp.Or(p.checkSpec(ctx), p.readCachedPods()); err != nil {
		p.mark(ctx, v1alpha1.MeshIdentityReady, err)
		return
	}
	if _, err := p.namespaces.Get(p.namespace); err != nil {
		p.mark(ctx, v1alpha1.MeshIdentityReady, &rotation.Fault{Reason: "NamespaceMissing", Message: fmt.Sprintf(
			"namespace %s does not exist; create it, or have Lintel install Linkerd with spec.controlPlane", p.namespace)})
		p.keepControlPlane(ctx, true)
		return
	}
	err := p.keepIdentity(ctx)
	p.mark(ctx, v1alpha1.MeshIdentityReady, err)
	p.mark(ctx, v1alpha1.MeshWebhooksReady, p.keepWebhooks(ctx))
	// A new pod of the control plane could not start from broken certificates.
	p.keepControlPlane(ctx, err == nil)
	p.restartWorkloads(ctx, err == nil)
	p.keepEdge(ctx)
	// Also without spec.certManager, which may have been removed with an order open.
	if !p.busy && !p.mesh.Spec.Suspend {
		certManager{p}.withdrawLeftovers(ctx)
	}
}

// checkSpec repeats admission, which fails open. Of two Meshes for one control plane the older has it.
func (p *pass) checkSpec(ctx context.Context) error {
	if err := p.mesh.Validate(ctx); err != nil {
		return &rotation.Fault{Reason: "InvalidSpec", Message: err.Error()}
	}
	meshes, err := p.meshes.List(labels.Everything())
	meshes = slices.DeleteFunc(meshes, func(m *v1alpha1.Mesh) bool { return m.Spec.Namespace != p.namespace })
	if err != nil || len(meshes) == 0 {
		return err
	}
	owner := slices.MinFunc(meshes, func(a, b *v1alpha1.Mesh) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	if owner.Name != p.mesh.Name {
		return &rotation.Fault{Reason: "Duplicate", Message: fmt.Sprintf("the older Mesh %s has the namespace %s; delete one of them", owner.Name, p.namespace)}
	}
	return nil
}

// mark sets a condition from the outcome of its work, and announces a fault once.
func (p *pass) mark(ctx context.Context, condition apis.ConditionType, err error) {
	status := &p.mesh.Status
	fault, isFault := errors.AsType[*rotation.Fault](err)
	switch {
	case err == nil:
		status.MarkTrue(condition)
		return
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), errors.Is(err, context.Canceled):
		p.busy = true
		return
	case !isFault:
		logging.FromContext(ctx).Warnw("A request failed", zap.Error(err))
		fault = &rotation.Fault{Reason: "RequestFailed", Message: err.Error()}
	}
	if old := status.GetCondition(condition); !old.IsFalse() || old.Reason != fault.Reason {
		p.announce(ctx, corev1.EventTypeWarning, fault.Reason, fault.Message)
	}
	status.MarkFalse(condition, fault.Reason, fault.Message)
}

func (p *pass) announce(ctx context.Context, eventType, reason, message string) {
	logging.FromContext(ctx).Infow(message, "reason", reason)
	controller.GetEventRecorder(ctx).Event(p.mesh, eventType, reason, message)
}
