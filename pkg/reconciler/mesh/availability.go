package mesh

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/rotation"
)

// keepControlPlane installs the control plane if it may, and reports on it whoever installed it.
func (p *pass) keepControlPlane(ctx context.Context, mayInstall bool) {
	status, spec := &p.mesh.Status, &p.mesh.Spec
	if spec.ControlPlane == nil || mayInstall && !spec.Suspend {
		if err := p.installer.Reconcile(ctx, p.namespace, spec.ControlPlane, &status.ControlPlane); err != nil {
			p.mark(ctx, v1alpha1.MeshControlPlaneReady, &rotation.Fault{Reason: "NotApplied", Message: err.Error()})
			return
		}
	}
	deployments, _ := p.deployments.Deployments(p.namespace).List(labels.Everything()) // A cache cannot fail.
	var unavailable []string
	installed := false
	for _, deployment := range deployments {
		component := deployment.Spec.Template.Labels[linkerd.ComponentLabel]
		installed = installed || component == linkerd.Identity
		if component != "" && deployment.Status.AvailableReplicas == 0 {
			unavailable = append(unavailable, deployment.Name)
		}
	}
	slices.Sort(unavailable)
	switch {
	case len(status.ControlPlane.Unready) > 0:
		status.MarkFalse(v1alpha1.MeshControlPlaneReady, "RollingOut", "waiting for "+strings.Join(status.ControlPlane.Unready, ", "))
	case !installed:
		status.MarkFalse(v1alpha1.MeshControlPlaneReady, "NotInstalled", fmt.Sprintf(
			"namespace %s has no identity service; install Linkerd, or name its manifests in spec.controlPlane", p.namespace))
	case len(unavailable) > 0:
		status.MarkFalse(v1alpha1.MeshControlPlaneReady, "Unavailable", "no pod is available of "+strings.Join(unavailable, ", "))
	default:
		status.MarkTrue(v1alpha1.MeshControlPlaneReady)
	}
}
