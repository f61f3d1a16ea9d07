package linkerd

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Intent is the value of InjectAnnotation that holds for a pod: its own, or else its namespace's.
func Intent(namespace *corev1.Namespace, pod *corev1.Pod) string {
	return cmp.Or(pod.Annotations[InjectAnnotation], namespace.Annotations[InjectAnnotation])
}

// VersionOverride is the version of the proxy that a pod or its namespace insists on, if any.
func VersionOverride(namespace *corev1.Namespace, pod *corev1.Pod) string {
	return cmp.Or(pod.Annotations[VersionOverrideAnnotation], namespace.Annotations[VersionOverrideAnnotation])
}

// Injects reports whether a working injector gives a proxy to a pod like this one, and if not, why.
// A proxy that the pod has already makes no difference.
func Injects(namespace *corev1.Namespace, pod *corev1.Pod) (bool, string) {
	why := cmp.Or(Exemption(namespace, pod), mistake("pod", pod.Annotations), mistake("namespace", namespace.Annotations))
	switch {
	case why != "":
		return false, why
	case Intent(namespace, pod) == "":
		return false, "neither the pod nor its namespace has the annotation " + InjectAnnotation + "; set it to " + Enabled
	case container(pod, "istio-proxy") != nil:
		return false, "the pod has Istio's sidecar; remove it"
	}
	return true, ""
}

// Exemption says why a pod is not meant to be injected, or can never be. It is empty for other pods.
func Exemption(namespace *corev1.Namespace, pod *corev1.Pod) string {
	_, isCNI := pod.Labels[CNILabel]
	switch {
	case NeverInjected(namespace.Name):
		return "Linkerd never injects the namespace " + namespace.Name
	case namespace.Labels[WebhooksLabel] == Disabled:
		return "the namespace has the label " + WebhooksLabel + "=" + Disabled
	case Component(pod) != "" || isCNI:
		return "the pod is part of Linkerd"
	case pod.Spec.HostNetwork:
		return "the pod uses the host's network"
	case Intent(namespace, pod) == Disabled:
		return "the annotation " + InjectAnnotation + " is " + Disabled
	}
	return ""
}

// NeverInjected reports whether Linkerd passes over a namespace by its name.
func NeverInjected(namespace string) bool {
	return namespace == metav1.NamespaceSystem || namespace == "cert-manager"
}

func mistake(owner string, annotations map[string]string) string {
	value := annotations[InjectAnnotation]
	if slices.Contains([]string{"", Enabled, Ingress, Disabled}, value) {
		return ""
	}
	return fmt.Sprintf("the %s's annotation %s is %.40q; use %s, %s or %s", owner, InjectAnnotation, value, Enabled, Ingress, Disabled)
}
