// Package report tells a site's hub what runs there. It writes only what has changed, so a site at rest costs the hub no write.
package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/apis"

	fleet "lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	trust "lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/version"
)

// These are the limits of fleet.SiteReport's schema.
const (
	maxControllers = 16
	maxProxies     = 32
	maxMeshes      = 4
	maxTextBytes   = 256
)

// Cluster is what a site's API server says.
type Cluster struct {
	KubernetesVersion string
	Meshes            []trust.Mesh
}

// Make returns a report without anything that changes by itself, such as the time or a count of requests. The overview may be nil.
func Make(cluster Cluster, o *overview.Overview, now time.Time) *fleet.SiteReport {
	report := &fleet.SiteReport{KubernetesVersion: clip(cluster.KubernetesVersion), AgentVersion: clip(version.String()), State: fleet.EdgeAbsent}
	for _, mesh := range first(cluster.Meshes, maxMeshes) {
		report.Meshes = append(report.Meshes, describeMesh(&mesh))
	}
	if o == nil {
		return report
	}
	switch {
	case o.Stale(now):
		report.State = fleet.EdgeSilent
	case o.Totals.Proxies == 0 || o.Totals.ProxiesInSync < o.Totals.Proxies:
		report.State = fleet.EdgeDegraded
	default:
		report.State = fleet.EdgeInSync
	}
	report.FeatureGates = clip(o.Census.FeatureGates)
	report.ProxiesTotal, report.ProxiesInSync, report.ObjectsWithFindings = int32(o.Totals.Proxies), int32(o.Totals.ProxiesInSync), int32(o.Totals.Objects)
	for _, controller := range first(o.Controllers, maxControllers) {
		report.Controllers = append(report.Controllers, fleet.ControllerReport{
			Name: clip(controller.Name), Version: clip(controller.Version), Leader: controller.Leader, Synced: controller.Synced,
		})
	}
	inSync := func(proxy overview.Proxy) bool { return proxy.State == overview.InSync }
	troubled := slices.DeleteFunc(slices.Clone(o.Proxies), inSync)
	sound := slices.DeleteFunc(slices.Clone(o.Proxies), func(proxy overview.Proxy) bool { return !inSync(proxy) })
	for _, proxy := range first(append(troubled, sound...), maxProxies) {
		report.Proxies = append(report.Proxies, fleet.ProxyReport{
			Name: clip(proxy.Name), Gateway: clip(proxy.Group), Version: clip(proxy.Version), State: clip(string(proxy.State)), Rejected: int32(proxy.Rejected),
		})
	}
	for kind, count := range o.Census.Objects {
		report.Objects = append(report.Objects, fleet.ObjectCount{Kind: clip(kind), Count: int32(count)})
	}
	slices.SortFunc(report.Objects, func(a, b fleet.ObjectCount) int { return cmp.Compare(a.Kind, b.Kind) })
	if certificate := o.Census.Certificate; certificate != nil {
		report.Certificate = &fleet.CertificateReport{
			Secret: clip(certificate.Secret.Namespace + "/" + certificate.Secret.Name), NotAfter: metav1.NewTime(certificate.NotAfter).Rfc3339Copy(),
		}
	}
	return report
}

func describeMesh(mesh *trust.Mesh) fleet.MeshReport {
	status := &mesh.Status
	described := fleet.MeshReport{Name: clip(mesh.Name), State: clip(string(status.State))}
	if ready := status.GetCondition(apis.ConditionReady); ready != nil {
		described.Message = clip(ready.Message)
	}
	if status.Anchor != nil {
		described.AnchorNotAfter = &status.Anchor.NotAfter
	}
	if status.Issuer != nil {
		described.IssuerNotAfter = &status.Issuer.NotAfter
	}
	if status.Rotation != nil {
		described.RotationStep = clip(string(status.Rotation.Step))
	}
	return described
}

func first[T any](list []T, n int) []T { return list[:min(n, len(list))] }

func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxTextBytes)], "") }
