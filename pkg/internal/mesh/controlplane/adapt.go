package controlplane

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"lintel.dev/lintel/pkg/internal/apply"
	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/reconciler/mesh/resources"
)

// imageValues are where linkerd-config names images. The injector takes the proxy's from there.
var imageValues = []string{
	"controllerImage", "proxy.image.name", "proxyInit.image.name", "debugContainer.image.name", "policyController.image.name",
}

// adapter fits manifests to a Mesh, which has its own certificates and perhaps its own registry.
type adapter struct {
	namespace, registry string
	// liveValues is what linkerd-config holds now, if it exists.
	liveValues string
}

// adapt changes the objects in place. It returns those to apply, and the names of the others.
func (a adapter) adapt(objects []*unstructured.Unstructured) (kept []*unstructured.Unstructured, withheld []string, err error) {
	configured, housed := false, false
	for _, object := range objects {
		ref := apply.RefOf(object)
		local := ref.Group == "" && cmp.Or(ref.Namespace, a.namespace) == a.namespace
		switch {
		case local && ref.Kind == "Namespace" && ref.Name == a.namespace:
			housed = true
		case local && holdsCertificate(ref):
			withheld = append(withheld, ref.String())
			continue
		case local && ref.Kind == "ConfigMap" && ref.Name == linkerd.ConfigConfigMap:
			configured = true
			if err := a.adaptValues(object); err != nil {
				return nil, nil, fmt.Errorf("%s: data.%s: %w", ref, linkerd.ValuesKey, err)
			}
		case ref.Group == "admissionregistration.k8s.io" && namesWebhook(ref.Name, resources.Webhook.Registration):
			for _, webhook := range itemsOf(object, "webhooks") {
				unstructured.RemoveNestedField(webhook, "clientConfig", "caBundle")
			}
		default:
			a.moveImages(object)
		}
		kept = append(kept, object)
	}
	if !configured {
		return nil, nil, fmt.Errorf("the manifests have no ConfigMap %s/%s; add the control plane's, rendered for that namespace",
			a.namespace, linkerd.ConfigConfigMap)
	}
	if !housed {
		kept = append(kept, bareNamespace(a.namespace))
	}
	return kept, withheld, nil
}

// bareNamespace is what Helm would create, and leaves out of its manifests.
func bareNamespace(name string) *unstructured.Unstructured {
	namespace := &unstructured.Unstructured{}
	namespace.SetAPIVersion("v1")
	namespace.SetKind("Namespace")
	namespace.SetName(name)
	return namespace
}

func holdsCertificate(ref apply.Ref) bool {
	return ref.Kind == "ConfigMap" && ref.Name == linkerd.TrustRootsConfigMap ||
		ref.Kind == "Secret" && (ref.Name == linkerd.IssuerSecret || namesWebhook(ref.Name, resources.Webhook.Secret))
}

func namesWebhook(name string, nameOf func(resources.Webhook) string) bool {
	return slices.ContainsFunc(resources.Webhooks, func(webhook resources.Webhook) bool { return name == nameOf(webhook) })
}

// adaptValues leaves the anchors to the Mesh, and the text as it is if it means the same.
func (a adapter) adaptValues(config *unstructured.Unstructured) error {
	text, _, _ := unstructured.NestedString(config.Object, "data", linkerd.ValuesKey)
	var values, live unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(text), &values.Object); err != nil {
		return err
	}
	// Live values that cannot be read are drift, and are replaced.
	_ = yaml.Unmarshal([]byte(a.liveValues), &live.Object)
	if anchors, found := live.Object[linkerd.AnchorsValue]; found && values.Object != nil {
		values.Object[linkerd.AnchorsValue] = anchors
	}
	for _, field := range imageValues {
		a.moveImage(values.Object, strings.Split(field, ".")...)
	}

	text = a.liveValues
	if !reflect.DeepEqual(values.Object, live.Object) {
		encoded, err := yaml.Marshal(values.Object)
		if err != nil {
			return err
		}
		text = string(encoded)
	}
	return unstructured.SetNestedField(config.Object, text, "data", linkerd.ValuesKey)
}

func (a adapter) moveImages(workload *unstructured.Unstructured) {
	for _, pod := range []string{"spec", "spec.template.spec", "spec.jobTemplate.spec.template.spec"} {
		for _, list := range []string{".containers", ".initContainers"} {
			for _, container := range itemsOf(workload, pod+list) {
				a.moveImage(container, "image")
			}
		}
	}
}

func (a adapter) moveImage(content map[string]any, field ...string) {
	if image, _, _ := unstructured.NestedString(content, field...); image != "" && a.registry != "" {
		// The field was just read, so it can be set.
		_ = unstructured.SetNestedField(content, a.registry+"/"+path.Base(image), field...)
	}
}

// itemsOf returns the very maps of a list, so that they can be changed.
func itemsOf(object *unstructured.Unstructured, field string) (items []map[string]any) {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(field, ".")...)
	list, _ := value.([]any)
	for _, item := range list {
		if item, isMap := item.(map[string]any); isMap {
			items = append(items, item)
		}
	}
	return items
}
