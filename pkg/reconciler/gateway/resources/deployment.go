package resources

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"lintel.dev/lintel/pkg/internal/delivery/streamcert"
	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/provision"
)

const (
	nonRoot      = 65532
	healthPort   = 10254
	tokenSeconds = 3600
	// terminationSeconds has room for the grace period, and then for open requests to finish.
	terminationSeconds = 300
)

// MakeDeployment returns proxies like those in config/. The pod names no listener's port,
// so that a change of listeners restarts nothing.
func MakeDeployment(i Installation, plan *provision.Plan) *appsv1.Deployment {
	meta, pods := i.objectMeta(plan), &metav1.LabelSelector{MatchLabels: selector(plan)}
	spread := func(topology string) corev1.TopologySpreadConstraint {
		return corev1.TopologySpreadConstraint{TopologyKey: topology, MaxSkew: 1, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: pods}
	}
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: meta,
		Spec: appsv1.DeploymentSpec{
			Replicas: plan.Parameters.Replicas,
			Selector: pods,
			Strategy: appsv1.DeploymentStrategy{
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(1)), MaxUnavailable: new(intstr.FromInt32(0))},
			},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: meta.Labels, Annotations: meta.Annotations},
				Spec: corev1.PodSpec{
					ServiceAccountName: meta.Name,
					// Service links would set variables such as LINTEL_X_PORT, where flags are read from.
					EnableServiceLinks:            new(false),
					NodeSelector:                  map[string]string{corev1.LabelOSStable: "linux"},
					TopologySpreadConstraints:     []corev1.TopologySpreadConstraint{spread(corev1.LabelHostname), spread(corev1.LabelTopologyZone)},
					TerminationGracePeriodSeconds: new(int64(terminationSeconds)),
					SecurityContext: &corev1.PodSecurityContext{
						RunAsNonRoot:   new(true),
						RunAsUser:      new(int64(nonRoot)),
						RunAsGroup:     new(int64(nonRoot)),
						SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
						// A listener may have any port, and the proxy has no capability.
						Sysctls: []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: "0"}},
					},
					Containers: []corev1.Container{container(i, plan)},
					Volumes:    volumes(meta.Name),
				},
			},
		},
	}
}

func container(i Installation, plan *provision.Plan) corev1.Container {
	field := func(name, path string) corev1.EnvVar {
		return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: path}}}
	}
	probe := func(path string, period, failures int32) *corev1.Probe {
		return &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString("health")}},
			PeriodSeconds: period, TimeoutSeconds: 5, FailureThreshold: failures,
		}
	}
	proxy := corev1.Container{
		Name:  "proxy",
		Image: i.Image,
		Args:  []string{"--controller=" + i.Stream, "--shutdown-grace-period=10"},
		Env: []corev1.EnvVar{
			field("POD_NAME", "metadata.name"), field("POD_NAMESPACE", "metadata.namespace"),
			field("LINTEL_LINKERD_INJECT", "metadata.annotations['linkerd.io/inject']"),
			field("LINTEL_LINKERD_SKIP_OUTBOUND_PORTS", "metadata.annotations['config.linkerd.io/skip-outbound-ports']"),
		},
		Ports:          []corev1.ContainerPort{{Name: "health", ContainerPort: healthPort, Protocol: corev1.ProtocolTCP}},
		ReadinessProbe: probe("/readyz", 2, 3),
		LivenessProbe:  probe("/healthz", 10, 6),
		Resources:      plan.Parameters.Resources,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   new(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
		VolumeMounts: []corev1.VolumeMount{
			{Name: "stream", MountPath: "/var/run/lintel/stream", ReadOnly: true},
			{Name: "state", MountPath: "/var/lib/lintel"},
			{Name: "bodies", MountPath: "/tmp"},
		},
	}
	if _, limited := proxy.Resources.Limits[corev1.ResourceMemory]; limited {
		proxy.Env = append(proxy.Env, corev1.EnvVar{Name: "GOMEMLIMIT", ValueFrom: &corev1.EnvVarSource{
			ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: "limits.memory", Divisor: resource.MustParse("1")},
		}})
	}
	return proxy
}

func volumes(name string) []corev1.Volume {
	return []corev1.Volume{
		{Name: "stream", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
			{ConfigMap: &corev1.ConfigMapProjection{
				LocalObjectReference: corev1.LocalObjectReference{Name: name},
				Items:                []corev1.KeyToPath{{Key: streamcert.BundleKey, Path: streamcert.BundleKey}},
			}},
			{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Audience: wire.Audience, ExpirationSeconds: new(int64(tokenSeconds)), Path: "token"}},
		}}}},
		// The last good configuration holds TLS keys, so it stays off the node's disk.
		{Name: "state", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}}},
		{Name: "bodies", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
	}
}
