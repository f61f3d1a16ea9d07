package meshpolicy

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"lintel.dev/lintel/pkg/internal/provision"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/reconciler/meshpolicy/resources"
)

func TestPortsShareAServer(t *testing.T) {
	port := func(service, app, group string) translate.MeshPort {
		return translate.MeshPort{
			Group: group, Service: translate.Key{Kind: translate.Service, Namespace: "shop", Name: service},
			Selector: map[string]string{"app": app}, Port: intstr.FromInt32(8080),
		}
	}
	theirs := func(namespace, app string) *resources.Object {
		return resources.MakeServer(resources.ServerKinds[0], types.NamespacedName{Namespace: namespace, Name: "theirs"},
			map[string]string{"app": app}, intstr.FromInt32(8080))
	}
	p := plan{
		serverKind: resources.ServerKinds[0], authorizationKind: resources.AuthorizationKinds[0],
		account: types.NamespacedName{Namespace: "lintel-system", Name: "lintel-proxy"},
		servers: []*resources.Object{theirs("other", "web"), theirs("shop", "cart")},
	}
	p.add(port("web", "web", ""))
	p.add(port("alias", "web", ""))
	p.add(port("cart", "cart", "edge/public"))

	var got []string
	for _, policy := range p.policies {
		line := policy.Kind + " " + policy.Name
		if spec := policy.Spec; spec.TargetRef != nil {
			line += fmt.Sprintf(" admits %s/%s to %s", spec.Required[0].Namespace, spec.Required[0].Name, spec.TargetRef.Name)
		}
		got = append(got, line)
	}
	account := provision.Name("public")
	want := []string{
		"Server lintel.web.8080",
		"AuthorizationPolicy lintel.web.8080 admits lintel-system/lintel-proxy to lintel.web.8080",
		"AuthorizationPolicy lintel.alias.8080 admits lintel-system/lintel-proxy to lintel.web.8080",
		"AuthorizationPolicy lintel.cart.8080.edge." + account + " admits edge/" + account + " to theirs",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("Policies (-want +got):\n%s", diff)
	}
}
