package linkerd

import (
	"encoding/pem"
	"maps"

	corev1 "k8s.io/api/core/v1"
)

// Proxy is the Linkerd proxy of one pod.
type Proxy struct {
	// ControlPlane is the namespace of the control plane that it belongs to.
	ControlPlane string
	Version      string
	// Bundle is the PEM in the pod's spec, which only a new pod can change.
	Bundle string
	// ByReference is set instead where the proxy reads its bundle each time it starts, as in the control plane.
	ByReference bool
}

// ProxyOf returns the proxy that a pod has, whatever its annotations ask for.
func ProxyOf(pod *corev1.Pod) (Proxy, bool) {
	spec := container(pod, ProxyContainer)
	if spec == nil {
		return Proxy{}, false
	}
	proxy := Proxy{ControlPlane: pod.Labels[ControlPlaneLabel], Version: pod.Annotations[ProxyVersionAnnotation]}
	for _, variable := range spec.Env {
		if variable.Name == AnchorsVariable {
			proxy.Bundle, proxy.ByReference = variable.Value, variable.ValueFrom != nil
		}
	}
	return proxy, true
}

// HasBundle reports whether the pod's spec has exactly the anchors of a bundle, in whatever order.
func (p Proxy) HasBundle(bundle string) bool {
	held := anchors(p.Bundle)
	return len(held) > 0 && maps.Equal(held, anchors(bundle))
}

// anchors stops at a block that is no certificate, since Linkerd sees nothing after one.
func anchors(bundle string) map[string]bool {
	found := map[string]bool{}
	for block, rest := pem.Decode([]byte(bundle)); block != nil && block.Type == "CERTIFICATE"; block, rest = pem.Decode(rest) {
		found[string(block.Bytes)] = true
	}
	return found
}
