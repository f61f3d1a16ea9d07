package nginx

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"

	"lintel.dev/lintel/pkg/internal/translate"
)

const classAnnotation = "kubernetes.io/ingress.class"

// isOurs reports whether this controller is to serve an Ingress.
func isOurs(c *translate.Context, object *networkingv1.Ingress) bool {
	flags := c.Options()
	if !translate.Read(c, watchedNamespace(object.Namespace)) {
		return false
	}
	if name := object.Spec.IngressClassName; name != nil && !flags.IngressClassesUnreadable {
		return translate.Read(c, ourClass(*name))
	} else if name != nil && flags.IngressClassByName && *name == flags.IngressClass {
		return true
	}
	if name, annotated := object.Annotations[classAnnotation]; annotated {
		return name == flags.IngressClass
	}
	return flags.WatchIngressWithoutClass
}

// ourClass is the unit that says whether the IngressClass of this name is ours.
type ourClass string

func (name ourClass) Translate(c *translate.Context) bool {
	flags := c.Options()
	named := string(name) == flags.IngressClass
	class, err := translate.Get[*networkingv1.IngressClass](c, translate.Key{Kind: translate.IngressClass, Name: string(name)})
	if err != nil {
		return named && flags.AssumeIngressClass
	}
	return class.Spec.Controller == flags.ControllerClass || named && flags.IngressClassByName
}

// watchedNamespace is the unit that says whether the Ingresses of this namespace count.
type watchedNamespace string

func (name watchedNamespace) Translate(c *translate.Context) bool {
	flags := c.Options()
	if flags.WatchNamespace != "" {
		return string(name) == flags.WatchNamespace
	}
	if flags.NamespaceSelector == nil || flags.NamespaceSelector.Empty() {
		return true
	}
	namespace, err := translate.Get[*corev1.Namespace](c, translate.Key{Kind: translate.Namespace, Name: string(name)})
	if errors.Is(err, translate.ErrNotFound) {
		return flags.NamespaceSelector.Matches(labels.Set{corev1.LabelMetadataName: string(name)})
	}
	return err == nil && flags.NamespaceSelector.Matches(labels.Set(namespace.Labels))
}
