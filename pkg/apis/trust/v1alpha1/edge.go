package v1alpha1

import (
	"context"
	"math"

	"k8s.io/apimachinery/pkg/util/validation"
	"knative.dev/pkg/apis"
)

// MeshEdgeReady says that every proxy has its sidecar. Only a Mesh with spec.edge has it, and Ready does not depend on it.
const MeshEdgeReady apis.ConditionType = "EdgeReady"

// Edge brings the proxies of the Lintel in the trust controller's namespace into the mesh.
// Removing it takes them out again, with the policies that admit them.
type Edge struct {
	// Deployment is that of the proxies. The default is lintel-proxy.
	Deployment string `json:"deployment,omitempty"`
	// SkipOutboundPorts are ports of endpoints that are dialled past the sidecar, and so without mutual TLS.
	// A TCP stream is relayed to no other port, since its client could steer the sidecar.
	// +kubebuilder:validation:MaxItems=64
	// +listType=set
	SkipOutboundPorts []int32 `json:"skipOutboundPorts,omitempty"`
}

// EdgeStatus says how far the proxies have come.
type EdgeStatus struct {
	// Deployment is the one that was changed.
	Deployment string `json:"deployment"`
	// Joined means that all its pods have been seen with a sidecar. Only then are policies written, which shut others out.
	Joined bool `json:"joined"`
}

// Validate implements apis.Validatable.
func (e *Edge) Validate(context.Context) (errs *apis.FieldError) {
	if e == nil {
		return nil
	}
	if e.Deployment != "" && len(validation.IsDNS1123Subdomain(e.Deployment)) > 0 {
		errs = apis.ErrInvalidValue(e.Deployment, "deployment", "name a Deployment of the trust controller's namespace, with no slash")
	}
	for i, port := range e.SkipOutboundPorts {
		if port < 1 || port > math.MaxUint16 {
			errs = errs.Also(apis.ErrOutOfBoundsValue(port, 1, math.MaxUint16, apis.CurrentField).ViaFieldIndex("skipOutboundPorts", i))
		}
	}
	return errs
}

// MarkEdge sets the condition EdgeReady from what keeps the proxies from being as the spec says, if anything.
func (m *Mesh) MarkEdge(obstacle error) {
	switch {
	case obstacle != nil:
		m.Status.MarkFalse(MeshEdgeReady, "NotAsSpecified", obstacle.Error())
	case m.Spec.Edge != nil:
		m.Status.MarkTrue(MeshEdgeReady)
	default:
		// Only a condition that Ready depends on cannot be cleared.
		_ = meshConditions.Manage(&m.Status).ClearCondition(MeshEdgeReady)
	}
}
