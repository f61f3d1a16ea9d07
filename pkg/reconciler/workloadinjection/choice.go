package workloadinjection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/controller"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
)

// choice is what a valid spec selects.
type choice struct {
	namespaces map[string]*corev1.Namespace
	pods       labels.Selector
	// unusable explains each namespace that is named in vain.
	unusable []string
}

func (r *reconciler) choose(spec *v1alpha1.WorkloadInjectionSpec) choice {
	// Both selectors were validated, and a lister's List cannot fail.
	selector, _ := metav1.LabelSelectorAsSelector(spec.NamespaceSelector)
	pods, _ := metav1.LabelSelectorAsSelector(cmp.Or(spec.PodSelector, &metav1.LabelSelector{}))
	all, _ := r.namespaces.List(labels.Everything())

	c := choice{namespaces: map[string]*corev1.Namespace{}, pods: pods}
	for _, namespace := range all {
		if namespace.DeletionTimestamp == nil && (slices.Contains(spec.Namespaces, namespace.Name) || selector.Matches(labels.Set(namespace.Labels))) {
			c.namespaces[namespace.Name] = namespace
		}
	}
	// A namespace that has opted out may still hold pods that opt in.
	optsIn := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{linkerd.InjectAnnotation: linkerd.Enabled}}}
	if spec.PodSelector == nil {
		optsIn = &corev1.Pod{}
	}
	for _, name := range spec.Namespaces {
		if namespace := c.namespaces[name]; namespace == nil {
			c.unusable = append(c.unusable, name+" (it does not exist)")
		} else if why := linkerd.Exemption(namespace, optsIn); why != "" {
			c.unusable = append(c.unusable, name+" ("+why+")")
		}
	}
	return c
}

func (c choice) fault() fault {
	if len(c.unusable) == 0 {
		return fault{}
	}
	return fault{"NamespaceUnusable", fmt.Sprintf("spec.namespaces has %d that cannot be injected; mend them or leave them out: %s.",
		len(c.unusable), strings.Join(c.unusable[:min(len(c.unusable), 5)], ", "))}
}

// mayAnnotate spares the controller's own namespace and the control plane's, which must run when the mesh is down.
func (r *reconciler) mayAnnotate(spec *v1alpha1.WorkloadInjectionSpec, m *meshState, namespace *corev1.Namespace) bool {
	return *spec.Annotate && !r.spares(m, namespace) &&
		namespace.Annotations[linkerd.InjectAnnotation] == "" && linkerd.Exemption(namespace, &corev1.Pod{}) == ""
}

func (r *reconciler) spares(m *meshState, namespace *corev1.Namespace) bool {
	return namespace.Name == r.home || namespace.Name == m.Spec.Namespace
}

// annotateNamespaces has every new pod injected from its start, also those that no restart could heal.
func (r *reconciler) annotateNamespaces(ctx context.Context, w *v1alpha1.WorkloadInjection, m *meshState, c choice) error {
	if w.Spec.PodSelector != nil || m.hold() != "" {
		return nil
	}
	var errs []error
	for name, namespace := range c.namespaces {
		if !r.mayAnnotate(&w.Spec, m, namespace) {
			continue
		}
		// The version keeps this from overwriting a choice that was made meanwhile.
		patch := fmt.Appendf(nil, `{"metadata": {"resourceVersion": %q, "annotations": {%q: %q}}}`, namespace.ResourceVersion, linkerd.InjectAnnotation, linkerd.Enabled)
		if _, err := r.client.CoreV1().Namespaces().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			errs = append(errs, unlessStale(err))
			continue
		}
		controller.GetEventRecorder(ctx).Eventf(w, corev1.EventTypeNormal, "NamespaceAnnotated", "Namespace %s now has %s=%s", name, linkerd.InjectAnnotation, linkerd.Enabled)
	}
	return errors.Join(errs...)
}
