//go:build linux

package node

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// checkSupported refuses a pod that the node would otherwise run differently
// from a kubelet, since a test could then pass for the wrong reason.
func checkSupported(pod *corev1.Pod) error {
	var unsupported []string
	refuse := func(used bool, feature string) {
		if used {
			unsupported = append(unsupported, feature)
		}
	}
	refuse(pod.Spec.HostNetwork, "hostNetwork")
	refuse(len(pod.Spec.HostAliases) > 0, "hostAliases")
	refuse(len(pod.Spec.ReadinessGates) > 0, "readinessGates")
	for _, v := range pod.Spec.Volumes {
		refuse(v.EmptyDir == nil && asProjection(v) == nil, "the type of volume "+v.Name)
	}
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, probe := range []*corev1.Probe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe} {
			refuse(probe != nil && probe.HTTPGet == nil && probe.TCPSocket == nil, "exec and gRPC probes")
		}
		if hooks := c.Lifecycle; hooks != nil {
			refuse(hooks.PostStart != nil, "postStart hooks")
			refuse(hooks.PreStop != nil && hooks.PreStop.Sleep == nil && hooks.PreStop.HTTPGet == nil, "exec preStop hooks")
		}
		for _, port := range c.Ports {
			refuse(port.HostPort != 0, "hostPort")
		}
		for _, mount := range c.VolumeMounts {
			refuse(mount.SubPath != "" || mount.SubPathExpr != "", "subPath")
		}
	}
	if len(unsupported) > 0 {
		return fmt.Errorf("not supported: %s", strings.Join(unsupported, ", "))
	}
	return nil
}
