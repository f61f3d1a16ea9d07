package apply

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// OwnerAnnotation names the manager that may change and prune an object.
const OwnerAnnotation = "lintel.dev/applied-by"

var (
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
	secretKind     = schema.GroupKind{Kind: "Secret"}
	definitionKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

type stage int

const (
	// Foundations hold other objects, which need not be the set's. So nobody owns them, and none is ever pruned.
	foundations stage = iota
	ordinary
	// Interceptors would block the API until what stands behind them runs.
	interceptors
)

func stageOf(kind schema.GroupKind) stage {
	switch {
	case kind == namespaceKind, kind == definitionKind:
		return foundations
	case kind.Group == "admissionregistration.k8s.io", kind.Group == "apiregistration.k8s.io":
		return interceptors
	default:
		return ordinary
	}
}

// prepare returns a copy without what only an API server may say, which a manifest that was exported still has.
func prepare(object *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error) {
	object = object.DeepCopy()
	delete(object.Object, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	kind := object.GroupVersionKind().GroupKind()
	if kind == secretKind {
		if err := foldStringData(object); err != nil {
			return nil, err
		}
	}
	if stageOf(kind) == foundations {
		return object, nil
	}
	return object, Annotate(object, OwnerAnnotation, manager)
}

// Annotate sets one annotation. Unlike SetAnnotations it drops none that is malformed, so the API server gets to refuse that.
func Annotate(object *unstructured.Unstructured, name, value string) error {
	if annotations, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "annotations"); annotations == nil {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations")
	}
	if unstructured.SetNestedField(object.Object, value, "metadata", "annotations", name) != nil {
		return errors.New("metadata.annotations is not a map")
	}
	return nil
}

// foldStringData is needed because server-side apply never removes a key that came in by stringData.
func foldStringData(secret *unstructured.Unstructured) error {
	plain, _ := secret.Object["stringData"].(map[string]any)
	if len(plain) == 0 {
		return nil
	}
	encoded, _ := secret.Object["data"].(map[string]any)
	data := map[string]any{}
	maps.Copy(data, encoded)
	for key, value := range plain {
		text, isText := value.(string)
		if !isText {
			return fmt.Errorf("stringData.%s is not a string; quote it", key)
		}
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	delete(secret.Object, "stringData")
	secret.Object["data"] = data
	return nil
}

type digest [sha256.Size]byte

// digestOf leaves out what changes while an object stays as it was applied.
func digestOf(object *unstructured.Unstructured) digest {
	content := maps.Clone(object.Object)
	delete(content, "status")
	if metadata, found := content["metadata"].(map[string]any); found {
		metadata = maps.Clone(metadata)
		delete(metadata, "resourceVersion")
		delete(metadata, "managedFields")
		content["metadata"] = metadata
	}
	// Unstructured content has only JSON's types.
	encoded, _ := json.Marshal(content)
	return sha256.Sum256(encoded)
}

func ownerOf(object *unstructured.Unstructured) string {
	return object.GetAnnotations()[OwnerAnnotation]
}

func definedKind(definition *unstructured.Unstructured) schema.GroupKind {
	group, _, _ := unstructured.NestedString(definition.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(definition.Object, "spec", "names", "kind")
	return schema.GroupKind{Group: group, Kind: kind}
}
