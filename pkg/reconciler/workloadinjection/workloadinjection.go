package workloadinjection

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"knative.dev/pkg/controller"
	knativereconciler "knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	trustlisters "lintel.dev/lintel/pkg/client/trust/listers/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/restart"
)

// No watch tells of a window that opens, a back-off that ends, or an edit of the bundle.
const (
	periodWhileWrong = 3 * time.Second
	periodAtRest     = time.Minute
)

type restarter interface {
	OwnerOf(*corev1.Pod) (kind, name string)
	Restart(context.Context, restart.Request) (restart.Report, error)
}

type reconciler struct {
	client     kubernetes.Interface
	meshes     trustlisters.MeshLister
	namespaces corelisters.NamespaceLister
	pods       corelisters.PodLister
	restarter  restarter
	// home is the controller's own namespace.
	home string
}

// ReconcileKind implements the generated reconciler's Interface.
func (r *reconciler) ReconcileKind(ctx context.Context, w *v1alpha1.WorkloadInjection) knativereconciler.Event {
	w.SetDefaults(ctx)
	if err := w.Validate(ctx); err != nil {
		w.Status.MarkUnjudged("Invalid")
		w.Status.Mark(v1alpha1.InjectionChoiceValid, "Invalid", err.Error())
		return nil
	}
	chosen := r.choose(&w.Spec)
	mesh, err := r.meshes.Get(w.Spec.Mesh)
	if apierrors.IsNotFound(err) {
		w.Status.MarkUnjudged("MeshNotFound")
		mark(w, v1alpha1.InjectionChoiceValid, chosen.fault())
		w.Status.Mark(v1alpha1.InjectionMeshAvailable, "MeshNotFound", fmt.Sprintf("There is no Mesh named %s; create it, or correct spec.mesh.", w.Spec.Mesh))
		return nil
	} else if err != nil {
		return err
	}
	m, err := r.readMesh(ctx, mesh)
	if err != nil {
		return fmt.Errorf("reading the bundle: %w", err)
	}

	annotating := r.annotateNamespaces(ctx, w, m, chosen)
	found := r.survey(&w.Spec, m, chosen)
	report, restarting := r.heal(ctx, &w.Spec, m, chosen, found)
	publish(ctx, w, m, chosen, found, report)
	if err := errors.Join(annotating, restarting); err != nil {
		return err
	}
	if len(found.wrong) > 0 {
		return controller.NewRequeueAfter(periodWhileWrong)
	}
	return controller.NewRequeueAfter(periodAtRest)
}

// heal gives the first turns to workloads that are outside the mesh.
func (r *reconciler) heal(ctx context.Context, spec *v1alpha1.WorkloadInjectionSpec, m *meshState, c choice, found *survey) (restart.Report, error) {
	unmeshed := restart.Request{
		Cause:  restart.Injection,
		Goal:   fmt.Sprintf("%.64s %.6x", m.version, sha256.Sum256([]byte(m.bundle))),
		Policy: m.Spec.Restarts,
		Hold:   m.hold(),
		Accept: func(pod *corev1.Pod) error {
			_, err := m.inspect(c.namespaces[pod.Namespace], pod)
			return err
		},
		Enlist: func(pod *corev1.Pod) bool {
			return spec.PodSelector != nil && r.mayAnnotate(spec, m, c.namespaces[pod.Namespace]) && pod.Annotations[linkerd.InjectAnnotation] == ""
		},
	}
	outdated := unmeshed
	if spec.HealOutsideWindow {
		unmeshed.Urgency = restart.Pressing
	}
	if m.Status.Rotating() {
		outdated.Hold = cmp.Or(outdated.Hold, "the rotation of the anchor is replacing the pods")
	}

	var all restart.Report
	for key, w := range found.wrong {
		switch {
		case w.hopeless != "":
			all.Workloads = append(all.Workloads, v1alpha1.WorkloadState{
				Kind: key.kind, Namespace: key.namespace, Name: key.name, Reason: v1alpha1.WorkloadNotInjected, Message: w.hopeless,
			})
		case w.noProxy:
			unmeshed.Pods = append(unmeshed.Pods, w.pods...)
		default:
			outdated.Pods = append(outdated.Pods, w.pods...)
		}
	}
	var errs []error
	for _, request := range []restart.Request{unmeshed, outdated} {
		report, err := r.restarter.Restart(ctx, request)
		all.Workloads, all.Started = append(all.Workloads, report.Workloads...), append(all.Started, report.Started...)
		errs = append(errs, err)
	}
	all.Sort()
	return all, errors.Join(errs...)
}

// unlessStale drops an error that only says that a cache was behind. Its next event brings another pass.
func unlessStale(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
