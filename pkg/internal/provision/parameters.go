package provision

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"
)

// MaxReplicas is the most proxies that a Gateway may ask for.
const MaxReplicas = 32

// Parameters come from the ConfigMap of a GatewayClass's parametersRef, and then from that of the Gateway's own.
type Parameters struct {
	// Shared means that the class's Gateways have no proxies of their own, and are served by the Ingress proxies.
	Shared bool
	// Replicas is nil if an autoscaler decides.
	Replicas      *int32
	Resources     corev1.ResourceRequirements
	ServiceType   corev1.ServiceType
	TrafficPolicy corev1.ServiceExternalTrafficPolicy
}

// DefaultParameters are those of the Ingress proxies.
func DefaultParameters() Parameters {
	return Parameters{
		Replicas: new(int32(2)),
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("64Mi")},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")},
		},
		ServiceType:   corev1.ServiceTypeLoadBalancer,
		TrafficPolicy: corev1.ServiceExternalTrafficPolicyLocal,
	}
}

const sharedKey = "share-ingress-proxies"

// ForClass returns the defaults, overridden by the data of a class's ConfigMap. The error names every wrong key.
func ForClass(data map[string]string) (Parameters, error) { return DefaultParameters().with(data) }

// ForGateway returns a class's parameters, overridden by the data of a Gateway's ConfigMap.
func (p Parameters) ForGateway(data map[string]string) (Parameters, error) {
	if _, found := data[sharedKey]; found {
		return p, fmt.Errorf("%s: only a GatewayClass can say this; remove it", sharedKey)
	}
	return p.with(data)
}

func (p Parameters) with(data map[string]string) (Parameters, error) {
	var errs []error
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(data)), func(key string) bool { return key == "_example" })
	for _, key := range keys {
		if err := p.set(key, strings.TrimSpace(data[key])); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", key, err))
		}
	}
	if p.Shared && slices.ContainsFunc(keys, func(key string) bool { return key != sharedKey }) {
		errs = append(errs, fmt.Errorf("%s: there are no proxies for the other keys to apply to; remove them", sharedKey))
	}
	return p, errors.Join(errs...)
}

func (p *Parameters) set(key, text string) (err error) {
	switch key {
	case sharedKey:
		var word string
		word, err = oneOf(text, "true", "false")
		p.Shared = word == "true"
	case "replicas":
		p.Replicas, err = parseReplicas(text)
	case "resources":
		p.Resources, err = parseResources(text)
	case "service-type":
		p.ServiceType, err = oneOf(text, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort, corev1.ServiceTypeClusterIP)
	case "external-traffic-policy":
		p.TrafficPolicy, err = oneOf(text, corev1.ServiceExternalTrafficPolicyLocal, corev1.ServiceExternalTrafficPolicyCluster)
	default:
		err = errors.New("unknown key; use replicas, resources, service-type, external-traffic-policy or " + sharedKey)
	}
	return err
}

func oneOf[T ~string](text string, choices ...T) (T, error) {
	if !slices.Contains(choices, T(text)) {
		return "", fmt.Errorf("write one of %q", choices)
	}
	return T(text), nil
}

func parseReplicas(text string) (*int32, error) {
	if text == "auto" {
		return nil, nil
	}
	count, err := strconv.ParseUint(text, 10, 31)
	if err != nil || count > MaxReplicas {
		return nil, fmt.Errorf("write a number from 0 to %d, or auto to leave it to an autoscaler", MaxReplicas)
	}
	return new(int32(count)), nil
}

func parseResources(text string) (corev1.ResourceRequirements, error) {
	var parsed struct {
		Requests corev1.ResourceList `json:"requests"`
		Limits   corev1.ResourceList `json:"limits"`
	}
	if err := yaml.UnmarshalStrict([]byte(text), &parsed); err != nil {
		return corev1.ResourceRequirements{}, fmt.Errorf("write requests and limits as in a container: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(parsed.Requests)) {
		if limit, limited := parsed.Limits[name]; limited && limit.Cmp(parsed.Requests[name]) < 0 {
			return corev1.ResourceRequirements{}, fmt.Errorf("the request for %s is above its limit; lower it", name)
		}
	}
	return corev1.ResourceRequirements{Requests: parsed.Requests, Limits: parsed.Limits}, nil
}
