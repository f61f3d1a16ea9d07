package edge

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
)

const (
	// injectionVariable tells the proxy that it has a sidecar.
	injectionVariable = "LINTEL_LINKERD_INJECT"
	domainVariable    = "LINTEL_CLUSTER_DOMAIN"
	// The stream goes past the sidecar, so that a broken mesh keeps no change from the proxies.
	streamPort = "9443"
)

// settings are what the proxies' pods need to be meshed.
type settings struct {
	annotations   map[string]string
	clusterDomain string
}

func settingsOf(spec *v1alpha1.Edge, clusterDomain string) settings {
	skipped := []string{streamPort}
	for _, port := range spec.SkipOutboundPorts {
		skipped = append(skipped, strconv.Itoa(int(port)))
	}
	return settings{
		clusterDomain: clusterDomain,
		annotations: map[string]string{
			linkerd.InjectAnnotation:                linkerd.Ingress,
			"config.linkerd.io/skip-outbound-ports": strings.Join(skipped, ","),
			// Clients reach the proxy itself, so that allow lists, limits and logs see their addresses.
			"config.linkerd.io/skip-inbound-ports": "1-65535",
			// A native sidecar outlives the drain. Releases differ in the name.
			"config.linkerd.io/proxy-enable-native-sidecar":       "true",
			"config.beta.linkerd.io/proxy-enable-native-sidecar":  "true",
			"config.alpha.linkerd.io/proxy-enable-native-sidecar": "true",
		},
	}
}

func (s settings) holdIn(template *corev1.PodTemplateSpec, proxy corev1.Container) bool {
	for name, value := range s.annotations {
		if template.Annotations[name] != value {
			return false
		}
	}
	domain := variable(proxy, domainVariable)
	return domain != nil && domain.Value == s.clusterDomain
}

func variable(container corev1.Container, name string) *corev1.EnvVar {
	if i := slices.IndexFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == name }); i >= 0 {
		return &container.Env[i]
	}
	return nil
}
