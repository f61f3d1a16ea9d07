package linkerd

import (
	"encoding/pem"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func block(kind, content string) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: []byte(content)}))
}

func TestProxyOf(t *testing.T) {
	proxy := func(variable corev1.EnvVar) []corev1.Container {
		variable.Name = AnchorsVariable
		return []corev1.Container{{Name: ProxyContainer, Env: []corev1.EnvVar{variable}}}
	}
	marks := metav1.ObjectMeta{
		Labels: map[string]string{ControlPlaneLabel: "mesh"}, Annotations: map[string]string{ProxyVersionAnnotation: "v1", InjectAnnotation: Enabled},
	}
	native := &corev1.Pod{ObjectMeta: marks, Spec: corev1.PodSpec{InitContainers: proxy(corev1.EnvVar{Value: "pem"})}}
	if got, _ := ProxyOf(native); got != (Proxy{ControlPlane: "mesh", Version: "v1", Bundle: "pem"}) {
		t.Errorf("A native sidecar is %+v", got)
	}
	referring := &corev1.Pod{Spec: corev1.PodSpec{Containers: proxy(corev1.EnvVar{ValueFrom: &corev1.EnvVarSource{}})}}
	if got, _ := ProxyOf(referring); got != (Proxy{ByReference: true}) {
		t.Errorf("A proxy of the control plane is %+v", got)
	}
	if _, has := ProxyOf(&corev1.Pod{ObjectMeta: marks}); has {
		t.Error("Labels and annotations passed for a proxy")
	}
}

func TestHasBundle(t *testing.T) {
	a, b := block("CERTIFICATE", "a"), block("CERTIFICATE", "b")
	for name, c := range map[string]struct {
		proxy Proxy
		want  bool
	}{
		"same":                    {Proxy{Bundle: a + b}, true},
		"reordered and trimmed":   {Proxy{Bundle: strings.TrimSpace(b + a)}, true},
		"CRLF":                    {Proxy{Bundle: strings.ReplaceAll(a+b, "\n", "\r\n")}, true},
		"fewer":                   {Proxy{Bundle: a}, false},
		"more":                    {Proxy{Bundle: a + b + block("CERTIFICATE", "c")}, false},
		"hidden by another block": {Proxy{Bundle: a + block("PUBLIC KEY", "k") + b}, false},
		"none":                    {Proxy{}, false},
	} {
		if got := c.proxy.HasBundle(a + b); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestInjects(t *testing.T) {
	for name, c := range map[string]struct {
		ofNamespace, ofPod string
		change             func(*corev1.Namespace, *corev1.Pod)
		why                string
	}{
		"by the namespace":   {ofNamespace: Enabled},
		"by the pod":         {ofNamespace: Disabled, ofPod: Ingress},
		"by neither":         {why: "neither"},
		"opted out":          {ofNamespace: Enabled, ofPod: Disabled, why: "is disabled"},
		"mistake on the pod": {ofNamespace: Enabled, ofPod: "true", why: `pod's annotation linkerd.io/inject is "true"`},
		"mistake above it":   {ofNamespace: "Enabled", ofPod: Enabled, why: "namespace's annotation"},
		"kube-system":        {ofPod: Enabled, change: func(n *corev1.Namespace, _ *corev1.Pod) { n.Name = "kube-system" }, why: "never"},
		"webhooks are off":   {ofPod: Enabled, change: func(n *corev1.Namespace, _ *corev1.Pod) { n.Labels = map[string]string{WebhooksLabel: Disabled} }, why: "label"},
		"control plane":      {ofPod: Enabled, change: func(_ *corev1.Namespace, p *corev1.Pod) { p.Labels = map[string]string{ComponentLabel: Identity} }, why: "part of"},
		"the host's network": {ofPod: Enabled, change: func(_ *corev1.Namespace, p *corev1.Pod) { p.Spec.HostNetwork = true }, why: "network"},
		"another mesh's proxy": {ofPod: Enabled, change: func(_ *corev1.Namespace, p *corev1.Pod) {
			p.Spec.Containers = []corev1.Container{{Name: "istio-proxy"}}
		}, why: "Istio"},
	} {
		namespace, pod := &corev1.Namespace{}, &corev1.Pod{}
		namespace.Annotations, pod.Annotations = map[string]string{InjectAnnotation: c.ofNamespace}, map[string]string{InjectAnnotation: c.ofPod}
		if c.change != nil {
			c.change(namespace, pod)
		}
		if injects, why := Injects(namespace, pod); injects != (c.why == "") || !strings.Contains(why, c.why) {
			t.Errorf("%s: got %v, %q", name, injects, why)
		}
	}
}
