// Package provisioner gives each Gateway its own proxies: a ServiceAccount, a copy of the stream's CA bundle,
// a Deployment and a Service. The Gateway owns them, so they go when it does.
package provisioner

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corelisters "k8s.io/client-go/listers/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/delivery/streamcert"
	"lintel.dev/lintel/pkg/internal/provision"
	"lintel.dev/lintel/pkg/reconciler/gateway/resources"
)

// maxAddresses is the most that a Gateway's status may list.
const maxAddresses = 16

// Provisioner is for the leader to use. It is safe for concurrent use on different Gateways.
type Provisioner struct {
	installation                                resources.Installation
	bundles                                     corelisters.ConfigMapNamespaceLister
	accounts, configMaps, deployments, services kind
}

// Result is where a Gateway can be reached.
type Result struct {
	// Addresses is empty until the cluster has assigned one.
	Addresses []gatewayv1.GatewayStatusAddress
	// Unusable, if set, is why the Gateway does not have the addresses that it asks for.
	Unusable string
}

// Reconcile makes a Gateway's objects as planned. If they are, it makes no request.
func (p *Provisioner) Reconcile(ctx context.Context, plan *provision.Plan) (Result, error) {
	if p.installation.Image == "" {
		return Result{}, errors.New("the controller does not know the proxy's image; set its --proxy-image")
	}
	bundle, err := p.bundles.Get(streamcert.BundleName)
	if err != nil || bundle.Data[streamcert.BundleKey] == "" {
		return Result{}, fmt.Errorf("the stream's CA bundle is not in ConfigMap %s yet", streamcert.BundleName)
	}

	// The ServiceAccount is first: if its name is somebody else's, nothing may run under it.
	if _, err := p.accounts.ensure(ctx, resources.MakeServiceAccount(p.installation, plan)); err != nil {
		return Result{}, err
	}
	if _, err := p.configMaps.ensure(ctx, resources.MakeConfigMap(p.installation, plan, bundle.Data[streamcert.BundleKey])); err != nil {
		return Result{}, err
	}
	if _, err := p.deployments.ensure(ctx, resources.MakeDeployment(p.installation, plan)); err != nil {
		return Result{}, err
	}

	// A Service needs a port. One that exists is kept meanwhile, or a slip in the only listener would cost the address.
	stored := p.services.cached(plan.Gateway.Namespace, provision.Name(plan.Gateway.Name))
	if len(plan.Ports) > 0 {
		if stored, err = p.services.ensure(ctx, resources.MakeService(p.installation, plan)); err != nil {
			return Result{}, err
		}
	}
	var service corev1.Service
	if stored != nil {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &service); err != nil {
			return Result{}, err
		}
	}
	return resultOf(plan, &service), nil
}

// Remove deletes what was made for a Gateway that still exists, but is to have no proxies of this controller.
func (p *Provisioner) Remove(ctx context.Context, gateway types.NamespacedName) error {
	var errs []error
	for _, kind := range []kind{p.services, p.deployments, p.configMaps, p.accounts} {
		errs = append(errs, kind.remove(ctx, gateway.Namespace, provision.Name(gateway.Name)))
	}
	return errors.Join(errs...)
}

func resultOf(plan *provision.Plan, service *corev1.Service) Result {
	var result Result
	add := func(kind gatewayv1.AddressType, value string) {
		if value != "" && len(result.Addresses) < maxAddresses {
			result.Addresses = append(result.Addresses, gatewayv1.GatewayStatusAddress{Type: &kind, Value: value})
		}
	}
	balanced := plan.Parameters.ServiceType == corev1.ServiceTypeLoadBalancer
	if balanced {
		for _, ingress := range service.Status.LoadBalancer.Ingress {
			add(gatewayv1.IPAddressType, ingress.IP)
			add(gatewayv1.HostnameAddressType, ingress.Hostname)
		}
	} else {
		for _, address := range service.Spec.ClusterIPs {
			add(gatewayv1.IPAddressType, address)
		}
	}

	isAsked := func(assigned gatewayv1.GatewayStatusAddress) bool {
		address, err := netip.ParseAddr(assigned.Value)
		return err == nil && address == plan.Addresses[0]
	}
	switch {
	case len(plan.Addresses) == 0:
	case !balanced:
		result.Unusable = fmt.Sprintf("a Service of type %s cannot be given an address; set service-type to LoadBalancer", plan.Parameters.ServiceType)
	case len(plan.Addresses) > 1:
		result.Unusable = fmt.Sprintf("a Service can ask for only one address, so %s cannot be used; remove it", plan.Addresses[1])
	case len(result.Addresses) > 0 && !slices.ContainsFunc(result.Addresses, isAsked):
		result.Unusable = fmt.Sprintf("the load balancer has %s and not %s; see the events of Service %s",
			result.Addresses[0].Value, plan.Addresses[0], service.Name)
	}
	return result
}
