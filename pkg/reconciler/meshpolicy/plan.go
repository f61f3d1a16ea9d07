package meshpolicy

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/provision"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/reconciler/meshpolicy/resources"
)

// plan gathers the policies for a list of ports.
type plan struct {
	serverKind, authorizationKind schema.GroupVersionKind
	account                       types.NamespacedName
	// servers begins as those that others wrote.
	servers  []*resources.Object
	policies []policy
}

// policy is an object to keep, and the Service that asked for it.
type policy struct {
	*resources.Object
	service translate.Key
}

// add reuses a Server of the same pods and port, since Linkerd refuses a second one.
func (p *plan) add(port translate.MeshPort) {
	// A Service's name and a port's have no dot, so no two pairs get one name.
	name := types.NamespacedName{Namespace: port.Service.Namespace, Name: "lintel." + port.Service.Name + "." + port.Port.String()}
	server := name.Name
	if i := slices.IndexFunc(p.servers, func(s *resources.Object) bool { return selects(s, port) }); i >= 0 {
		server = p.servers[i].Name
	} else {
		made := resources.MakeServer(p.serverKind, name, port.Selector, port.Port)
		p.servers, p.policies = append(p.servers, made), append(p.policies, policy{made, port.Service})
	}

	account := p.account
	if port.Group != "" {
		gateway := provision.GatewayOf(port.Group)
		account = types.NamespacedName{Namespace: gateway.Namespace, Name: provision.Name(gateway.Name)}
		name.Name += "." + account.Namespace + "." + account.Name
	}
	p.policies = append(p.policies, policy{resources.MakeAuthorization(p.authorizationKind, name, server, account), port.Service})
}

func selects(server *resources.Object, port translate.MeshPort) bool {
	spec := server.Spec
	return server.Namespace == port.Service.Namespace && spec.Port != nil && *spec.Port == port.Port &&
		spec.PodSelector != nil && len(spec.PodSelector.MatchExpressions) == 0 && maps.Equal(spec.PodSelector.MatchLabels, port.Selector)
}
