package apply

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// sniffBytes is how far the decoder looks to tell JSON from YAML.
const sniffBytes = 4096

// Parse reads the objects of a YAML or JSON stream as kubectl would, with its lists unpacked.
func Parse(text []byte) ([]*unstructured.Unstructured, error) {
	decoder := yaml.NewYAMLOrJSONDecoder(transform.NewReader(bytes.NewReader(text), unicode.BOMOverride(transform.Nop)), sniffBytes)
	var objects []*unstructured.Unstructured
	for number := 1; ; number++ {
		var document runtime.RawExtension
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err == nil && len(document.Raw) > 0 {
			objects, err = appendDocument(objects, document.Raw)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
	}
}

func appendDocument(objects []*unstructured.Unstructured, document []byte) ([]*unstructured.Unstructured, error) {
	decoded, _, err := unstructured.UnstructuredJSONScheme.Decode(document, nil, nil)
	switch decoded := decoded.(type) {
	case *unstructured.UnstructuredList:
		for i := range decoded.Items {
			objects = append(objects, &decoded.Items[i])
		}
	case *unstructured.Unstructured:
		objects = append(objects, decoded)
	}
	if err != nil {
		// The decoder's own message quotes the document, which may hold a key.
		return nil, errors.New("it is not a Kubernetes object; give it an apiVersion and a kind")
	}
	return objects, nil
}
