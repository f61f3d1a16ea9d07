package service_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/service"
)

func asking(value string, selector map[string]string) *corev1.Service {
	web := ingresstest.Service("web")
	web.Annotations, web.Spec.Selector = map[string]string{service.AdmitAnnotation: value}, selector
	web.Spec.Ports = []corev1.ServicePort{
		{Name: "http", Port: 80, TargetPort: intstr.FromString("http")}, {Name: "api", Port: 81}, {Name: "admin", Port: 82},
	}
	return web
}

func TestOnlyRoutedPortsOfServicesThatAskAreOpenedToTheProxies(t *testing.T) {
	s, pods := ingresstest.New(t), map[string]string{"app": "web"}
	wantPorts := func(ports ...intstr.IntOrString) {
		t.Helper()
		var want []translate.MeshPort
		for _, port := range ports {
			want = append(want, translate.MeshPort{
				Service: translate.Key{Kind: translate.Service, Namespace: ingresstest.Namespace, Name: "web"}, Selector: pods, Port: port,
			})
		}
		if got := s.Engine.MeshPorts(); len(got)+len(want) > 0 && !cmp.Equal(want, got) {
			t.Errorf("-want +got:\n%s", cmp.Diff(want, got))
		}
	}

	s.Put(asking("true", pods), ingresstest.Service("silent"))
	wantPorts()
	s.Ingress("shop", nil, "shop.test Prefix / web:80", "shop.test Prefix /named web:http", "shop.test Prefix /api web:81", "shop.test Prefix /x silent")
	wantPorts(intstr.FromInt32(81), intstr.FromString("http"))
	s.Ingress("shop", nil, "shop.test Prefix /api web:81")
	wantPorts(intstr.FromInt32(81))

	s.Put(asking("false", pods))
	wantPorts()
	s.WantNoFindings()
	s.Put(asking("yes", pods))
	wantPorts()
	s.WantFinding(finding.Warning, "not a boolean")
	s.Put(asking("true", nil))
	wantPorts()
	s.WantFinding(finding.Warning, "selects no pods")
}
