package workloadinjection

import (
	"context"
	"crypto/x509"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/pki"
)

// fault is why a condition is false. Its zero value is no fault.
type fault struct{ reason, message string }

// meshState is what a Mesh would give a new pod.
type meshState struct {
	*v1alpha1.Mesh
	bundle string
	// version is the proxy's. It is empty where the injector's pods do not tell, or disagree.
	version     string
	unavailable fault

	// current remembers the bundles that were compared already, since most pods share one.
	current map[string]bool
}

func (r *reconciler) readMesh(ctx context.Context, mesh *v1alpha1.Mesh) (*meshState, error) {
	m := &meshState{Mesh: mesh, current: map[string]bool{}}
	roots, err := r.client.CoreV1().ConfigMaps(mesh.Spec.Namespace).Get(ctx, linkerd.TrustRootsConfigMap, metav1.GetOptions{})
	if err == nil {
		m.bundle = roots.Data[linkerd.BundleKey]
	} else if !apierrors.IsNotFound(err) {
		return nil, err
	}

	injectors := r.component(mesh, linkerd.Injector)
	var versions []string
	for _, pod := range injectors {
		versions = append(versions, pod.Annotations[linkerd.ProxyVersionAnnotation])
	}
	if versions = slices.Compact(versions); len(versions) == 1 {
		m.version = versions[0]
	}

	switch identity := mesh.Status.GetCondition(v1alpha1.MeshIdentityReady); {
	case !slices.ContainsFunc(injectors, linkerd.Ready):
		m.unavailable = fault{"InjectorDown", "the proxy injector has no ready pod"}
	case !slices.ContainsFunc(r.component(mesh, linkerd.Identity), linkerd.Ready):
		m.unavailable = fault{"IdentityDown", "the identity service has no ready pod"}
	case !slices.ContainsFunc(r.component(mesh, linkerd.Destination), linkerd.Ready):
		// A new proxy would become ready, and could route no call.
		m.unavailable = fault{"DestinationDown", "the destination service has no ready pod"}
	case len(versions) > 1:
		m.unavailable = fault{"InjectorUpgrading", "the proxy injector runs in more than one version"}
	case !identity.IsTrue() || r.controlPlaneRecovers(mesh):
		m.unavailable = fault{"IdentityUnsound", fmt.Sprintf("Mesh %s does not report sound certificates; see its status", mesh.Name)}
	case !m.bundleIsVetted():
		m.unavailable = fault{"BundleUnchecked", fmt.Sprintf("the bundle has changed since Mesh %s last checked it", mesh.Name)}
	}
	return m, nil
}

func (r *reconciler) component(mesh *v1alpha1.Mesh, name string) []*corev1.Pod {
	pods, _ := r.pods.Pods(mesh.Spec.Namespace).List(labels.SelectorFromSet(labels.Set{linkerd.ComponentLabel: name})) // A lister's List cannot fail.
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !linkerd.Live(pod) || pod.DeletionTimestamp != nil })
}

// controlPlaneRecovers is false again before the recovery ends, which any one pod can put off for good.
func (r *reconciler) controlPlaneRecovers(mesh *v1alpha1.Mesh) bool {
	old := func(pod *corev1.Pod) bool {
		return mesh.Status.Bundle == nil || pod.CreationTimestamp.Before(&mesh.Status.Bundle.Since)
	}
	return mesh.Status.State == v1alpha1.MeshRecovering && slices.ContainsFunc(
		slices.Concat(r.component(mesh, linkerd.Identity), r.component(mesh, linkerd.Injector), r.component(mesh, linkerd.Destination)), old)
}

// bundleIsVetted keeps a wrong edit of the bundle from being spread to every pod.
func (m *meshState) bundleIsVetted() bool {
	anchors, err := pki.ParseCertificates([]byte(m.bundle))
	return err == nil && m.Status.Bundle != nil && slices.EqualFunc(anchors, m.Status.Bundle.Anchors,
		func(anchor *x509.Certificate, checked v1alpha1.CertificateStatus) bool {
			return pki.Fingerprint(anchor) == checked.Fingerprint
		})
}

// hold is why nothing may be changed now, if anything is.
func (m *meshState) hold() string {
	if m.Spec.Suspend {
		return fmt.Sprintf("Mesh %s is suspended", m.Name)
	}
	return m.unavailable.message
}

func (m *meshState) owns(proxy linkerd.Proxy) bool {
	return proxy.ControlPlane == "" || proxy.ControlPlane == m.Spec.Namespace
}

func (m *meshState) hasBundle(proxy linkerd.Proxy) bool {
	// With no bundle there is nothing to compare, and one that is read by reference is not the pod's to keep.
	if m.bundle == "" || proxy.ByReference {
		return true
	}
	current, known := m.current[proxy.Bundle]
	if !known {
		current = proxy.HasBundle(m.bundle)
		m.current[proxy.Bundle] = current
	}
	return current
}
