// Package resources makes the objects that a Gateway's own proxies need. All four have one name.
package resources

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/delivery/streamcert"
	"lintel.dev/lintel/pkg/internal/provision"
)

const (
	controllerLabel = "lintel.dev/controller"
	// OwnerKind is that of the owner of every object.
	OwnerKind = "Gateway"
)

// Installation is what all Gateways of one controller have in common.
type Installation struct {
	ControllerName string
	// Image is the proxy's, and Stream the host:port of the controllers.
	Image, Stream string
}

// Labels select all that this installation has made, and nothing that another has.
func (i Installation) Labels() map[string]string {
	// A controller's name has a slash, which a label's value cannot.
	sum := sha256.Sum256([]byte(i.ControllerName))
	return map[string]string{controllerLabel: fmt.Sprintf("%x", sum[:8])}
}

func selector(plan *provision.Plan) map[string]string {
	return map[string]string{provision.ProxiesLabel: provision.Name(plan.Gateway.Name)}
}

// labels puts the Gateway's own first, so that they cannot replace those that selectors depend on.
func (i Installation) labels(plan *provision.Plan) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, plan.Labels)
	maps.Copy(labels, i.Labels())
	maps.Copy(labels, selector(plan))
	labels["app.kubernetes.io/name"] = "lintel"
	labels["app.kubernetes.io/component"] = "gateway-proxy"
	if len(validation.IsValidLabelValue(plan.Gateway.Name)) == 0 {
		labels[gatewayv1.GatewayNameLabelKey] = plan.Gateway.Name
	}
	return labels
}

func (i Installation) objectMeta(plan *provision.Plan) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:   plan.Gateway.Namespace,
		Name:        provision.Name(plan.Gateway.Name),
		Labels:      i.labels(plan),
		Annotations: plan.Annotations,
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: gatewayv1.GroupVersion.String(), Kind: OwnerKind, Name: plan.Gateway.Name, UID: plan.UID, Controller: new(true),
		}},
	}
}

// MakeServiceAccount returns the identity by which the stream knows the Gateway. It is given no rights.
func MakeServiceAccount(i Installation, plan *provision.Plan) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{
		TypeMeta:                     metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
		ObjectMeta:                   i.objectMeta(plan),
		AutomountServiceAccountToken: new(false),
	}
}

// MakeConfigMap returns a copy of the stream's CA bundle, since a pod can mount nothing from another namespace.
func MakeConfigMap(i Installation, plan *provision.Plan, bundle string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: i.objectMeta(plan),
		Data:       map[string]string{streamcert.BundleKey: bundle},
	}
}

// MakeService needs a plan with at least one port.
func MakeService(i Installation, plan *provision.Plan) *corev1.Service {
	service := &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: i.objectMeta(plan),
		Spec:       corev1.ServiceSpec{Type: plan.Parameters.ServiceType, Selector: selector(plan)},
	}
	if service.Spec.Type != corev1.ServiceTypeClusterIP {
		service.Spec.ExternalTrafficPolicy = plan.Parameters.TrafficPolicy
	}
	// The balancer decides whether the address may be had. With externalIPs nobody would,
	// and whoever can write a Gateway could take the traffic of any address.
	if service.Spec.Type == corev1.ServiceTypeLoadBalancer && len(plan.Addresses) > 0 {
		service.Spec.LoadBalancerIP = plan.Addresses[0].String()
	}

	ports := slices.SortedFunc(slices.Values(plan.Ports), func(a, b provision.Port) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Protocol, b.Protocol))
	})
	for _, port := range slices.Compact(ports) {
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{
			Name:       fmt.Sprintf("%s-%d", strings.ToLower(string(port.Protocol)), port.Number),
			Protocol:   port.Protocol,
			Port:       int32(port.Number),
			TargetPort: intstr.FromInt32(int32(port.Number)),
		})
	}
	return service
}
