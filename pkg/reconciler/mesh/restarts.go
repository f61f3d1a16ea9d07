package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"knative.dev/pkg/logging"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/restart"
	"lintel.dev/lintel/pkg/internal/rotation"
)

// restartWorkloads has the pods replaced that the decisions named, and reports those that cannot be.
func (p *pass) restartWorkloads(ctx context.Context, sound bool) {
	var (
		all     restart.Report
		failure error
	)
	for _, want := range p.wantedRestarts() {
		if len(want.Pods) == 0 {
			continue
		}
		report, err := p.restarter.Restart(ctx, p.request(ctx, want, sound))
		failure, all.Workloads = cmp.Or(failure, err), append(all.Workloads, report.Workloads...)
		for _, w := range report.Started {
			logging.FromContext(ctx).Infow("Restarted a workload", "kind", w.Kind, "workload", w.Namespace+"/"+w.Name, "goal", want.Goal)
		}
	}

	all.Sort()
	blocked := all.Blocked()
	p.mesh.Status.Workloads, p.mesh.Status.BlockedWorkloads = all.Named(), int32(len(blocked))
	p.busy = p.busy || slices.ContainsFunc(all.Workloads, func(w v1alpha1.WorkloadState) bool { return w.Reason == v1alpha1.WorkloadRestarting })
	if len(blocked) > 0 {
		message := blocked[0].String()
		if len(blocked) > 1 {
			message += fmt.Sprintf("; status.workloads names %d more", min(len(blocked), restart.MostNamed)-1)
		}
		failure = &rotation.Fault{Reason: string(blocked[0].Reason), Message: message}
	}
	p.mark(ctx, v1alpha1.MeshUnblocked, failure)
}

// wantedRestarts has at most one for the control plane.
func (p *pass) wantedRestarts() []rotation.Restart {
	if p.identityRestart.InControlPlane() {
		return []rotation.Restart{p.identityRestart.Absorb(p.webhookRestart)}
	}
	return []rotation.Restart{p.identityRestart, p.webhookRestart}
}

func (p *pass) request(ctx context.Context, want rotation.Restart, sound bool) restart.Request {
	request := restart.Request{
		Cause: restart.Rotation, Goal: want.Goal, Accept: p.accept, Policy: p.mesh.Spec.Restarts,
		Urgency: urgency(ctx, want.Deadline, p.mesh.Spec.Restarts.Window, time.Now()),
	}
	switch {
	case p.mesh.Spec.Suspend:
		request.Hold = "the Mesh is suspended"
	case !sound:
		request.Hold = "the Mesh's condition IdentityReady is false"
	}
	for _, pod := range want.Pods {
		// A later reading of the pods may have found it gone.
		if object := p.evidence.byKey[pod.Key]; object != nil {
			request.Pods = append(request.Pods, object)
		}
	}
	return request
}

// urgency gives up the window only where keeping it would make an outage certain.
func urgency(ctx context.Context, deadline time.Time, window *v1alpha1.MaintenanceWindow, now time.Time) restart.Urgency {
	switch {
	case deadline.IsZero():
		return restart.Routine
	case !now.Before(deadline):
		return restart.Emergency
	case window == nil:
		return restart.Routine
	}
	if opens, err := window.Next(ctx, now); err == nil && !opens.Before(deadline) {
		return restart.Pressing
	}
	return restart.Routine
}

// accept judges the pod that a restart would make.
func (p *pass) accept(pod *corev1.Pod) error {
	proxy, meshed := linkerd.ProxyOf(pod)
	if meshed && !proxy.ByReference && !proxy.HasBundle(string(p.bundle.PEM())) {
		return errors.New("it would not have the published bundle")
	} else if meshed {
		return nil
	}
	namespace, err := p.namespaces.Get(pod.Namespace)
	if err != nil {
		return err
	}
	// A workload that its owner has since taken out of the mesh may leave it.
	if injects, _ := linkerd.Injects(namespace, pod); injects {
		return errors.New("it would have no proxy")
	}
	return nil
}
