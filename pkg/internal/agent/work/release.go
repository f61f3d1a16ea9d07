package work

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	fleet "lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/apply"
	"lintel.dev/lintel/pkg/internal/overview"
)

// release is one revision of a Bundle, as a site runs it. Nobody may change its objects.
type release struct {
	ID       string                       `json:"id,omitempty"`
	Revision int64                        `json:"revision,omitempty"`
	Objects  []*unstructured.Unstructured `json:"objects,omitempty"`
}

func newRelease(request *fleet.AssignmentSpec) (release, error) {
	r := release{ID: request.ID, Revision: request.Revision}
	if len(request.Manifests) == 0 {
		return r, errors.New("the request has no manifests; only Remove takes a Bundle's objects away")
	}
	for i, manifest := range request.Manifests {
		object := &unstructured.Unstructured{}
		// The decoder's own error quotes the manifest, which may be a Secret.
		if err := object.UnmarshalJSON(manifest.Raw); err != nil {
			return r, fmt.Errorf("manifests[%d] is not an object with apiVersion and kind", i)
		}
		if err := stamp(object); err != nil {
			return r, fmt.Errorf("manifests[%d]: %w", i, err)
		}
		r.Objects = append(r.Objects, object)
	}
	// Routes come last, so that none leads to a Service that is yet to be made.
	late := func(object *unstructured.Unstructured) int {
		if isRoute(object) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(r.Objects, func(a, b *unstructured.Unstructured) int { return cmp.Compare(late(a), late(b)) })
	return r, nil
}

// stamp marks an object with a hash of itself, by which the controller says that it serves this version.
func stamp(object *unstructured.Unstructured) error {
	encoded, err := object.MarshalJSON()
	if err != nil || object.GetKind() == "Namespace" || object.GetKind() == "CustomResourceDefinition" { // Bundles may share these.
		return err
	}
	sum := sha256.Sum256(encoded)
	value := strings.ToLower(base32.HexEncoding.EncodeToString(sum[:]))[:overview.StampLength]
	return apply.Annotate(object, overview.StampAnnotation, value)
}

func stampOf(object *unstructured.Unstructured) string {
	return object.GetAnnotations()[overview.StampAnnotation]
}

// with adds the objects that a Bundle has found in place and that it has no record of: one that was
// handed over, or whose local copy was lost. Going back then restores them, where it would have deleted them.
func (r release) with(found apply.Result, inventory []apply.Ref) release {
	r.Objects = slices.Clone(r.Objects)
	for _, outcome := range found {
		if outcome.Live == nil || outcome.Live.GetAnnotations()[apply.OwnerAnnotation] == "" || slices.Contains(inventory, outcome.Ref) {
			continue
		}
		kept, annotations := outcome.Live.DeepCopy(), outcome.Live.GetAnnotations()
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		delete(kept.Object, "metadata")
		delete(kept.Object, "status")
		kept.SetNamespace(outcome.Ref.Namespace)
		kept.SetName(outcome.Ref.Name)
		kept.SetLabels(outcome.Live.GetLabels())
		kept.SetAnnotations(annotations)
		r.Objects = append(r.Objects, kept)
	}
	return r
}
