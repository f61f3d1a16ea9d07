package mesh

import (
	"go.opencensus.io/metric/metricdata"
	"k8s.io/apimachinery/pkg/labels"

	trustlisters "lintel.dev/lintel/pkg/client/trust/listers/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/gauge"
)

// gauges show the status of each Mesh, so every replica gives the same values.
type gauges struct{ meshes trustlisters.MeshLister }

func (g gauges) Read() []*metricdata.Metric {
	var (
		ready     = gauge.New("lintel_mesh_ready", "Whether the Mesh's condition Ready is true.", "mesh")
		suspended = gauge.New("lintel_mesh_suspended", "Whether the Mesh is suspended.", "mesh")
		pods      = gauge.New("lintel_mesh_pods", "Pods that have a proxy of the mesh.", "mesh")
		blocked   = gauge.New("lintel_mesh_blocked_workloads", "Workloads that must be restarted and cannot be.", "mesh")
		step      = gauge.New("lintel_mesh_rotation_step_start_timestamp_seconds", "When the step of the rotation under way began.", "mesh", "step")
		expiry    = gauge.New("lintel_mesh_certificate_expiry_timestamp_seconds", "When each certificate of the mesh expires.", "mesh", "certificate")
		renewal   = gauge.New("lintel_mesh_certificate_renewal_timestamp_seconds", "When each certificate of the mesh is due for renewal.", "mesh", "certificate")
	)
	meshes, _ := g.meshes.List(labels.Everything()) // A cache cannot fail.
	for _, mesh := range meshes {
		status := &mesh.Status
		ready.SetBool(status.IsReady(), mesh.Name)
		suspended.SetBool(mesh.Spec.Suspend, mesh.Name)
		pods.Set(int64(status.MeshedPods), mesh.Name)
		blocked.Set(int64(status.BlockedWorkloads), mesh.Name)
		if status.Rotating() {
			step.Set(status.Rotation.StepSince.Unix(), mesh.Name, string(status.Rotation.Step))
		}
		for name, certificate := range status.Certificates() {
			expiry.Set(certificate.NotAfter.Unix(), mesh.Name, name)
			if certificate.RenewAt != nil {
				renewal.Set(certificate.RenewAt.Unix(), mesh.Name, name)
			}
		}
	}
	return []*metricdata.Metric{ready.Metric, suspended.Metric, pods.Metric, blocked.Metric, step.Metric, expiry.Metric, renewal.Metric}
}
