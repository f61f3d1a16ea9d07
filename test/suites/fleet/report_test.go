//go:build linux && suite

package fleet

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
	"lintel.dev/lintel/test/traffic"
)

func (f *fleet) testReport(t *testing.T) {
	s := f.a
	authority := traffic.NewAuthority(t)
	s.Apply(t, authority.Issue(t, "report.test").Secret("shop", "report")+"\n---\n"+
		strings.Replace(counterRoute("report", "web"), "spec: {", "spec: {tls: [{hosts: [report.test], secretName: report}], ", 1))
	defer s.MustKubectl(t, "delete", "--namespace=shop", "ingress/report", "secret/report")
	s.MustKubectl(t, "apply", "--server-side", "--filename="+program.Root(t)+"/config/trust/300-crds.yaml")
	s.MustKubectl(t, "wait", "--for=condition=Established", "crd/meshes.trust.lintel.dev")
	s.Apply(t, "---\n{apiVersion: trust.lintel.dev/v1alpha1, kind: Mesh, metadata: {name: linkerd}, spec: {}}")
	s.MustKubectl(t, "patch", "mesh/linkerd", "--subresource=status", "--type=merge", `--patch={"status": {"state": "Rotating"}}`)

	var report *v1alpha1.SiteReport
	await.Until(t, "the report", func() error {
		report = f.hub.site(t, s.name).Status.Report
		return expect(report != nil && report.State == v1alpha1.EdgeInSync && report.Certificate != nil &&
			slices.Equal(report.Meshes, []v1alpha1.MeshReport{{Name: "linkerd", State: "Rotating"}}), "it is %+v", report)
	})

	front := s.front
	front.Roots = authority.Roots()
	answer, err := front.Get(t.Context(), "https://report.test/", nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := report.Certificate; got.Secret != "shop/report" || !got.NotAfter.Time.Equal(answer.Certificate.NotAfter) {
		t.Errorf("The certificate is %+v, want the one that expires at %v", got, answer.Certificate.NotAfter)
	}
	if version, err := s.Client.Discovery().ServerVersion(); err != nil || report.KubernetesVersion != version.GitVersion {
		t.Errorf("Kubernetes is %q, want %v (%v)", report.KubernetesVersion, version, err)
	}
	ingresses, err := s.Client.NetworkingV1().Ingresses("").List(t.Context(), metav1.ListOptions{})
	if err != nil || !slices.Contains(report.Objects, v1alpha1.ObjectCount{Kind: "Ingress", Count: int32(len(ingresses.Items))}) {
		t.Errorf("The objects are %+v, want %d Ingresses (%v)", report.Objects, len(ingresses.Items), err)
	}
	if len(report.Controllers) != 1 || !report.Controllers[0].Leader || !report.Controllers[0].Synced || report.Controllers[0].Version == "" ||
		len(report.Proxies) != 1 || report.Proxies[0].State != "InSync" || report.Proxies[0].Version == "" || !strings.Contains(report.FeatureGates, "HTTP3=false") {
		t.Errorf("The report is %+v", report)
	}
}
