package apply

import (
	"cmp"
	"errors"
	"fmt"
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Ref names an object, whatever the version of its API.
type Ref struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// RefOf takes the object's namespace as it is written.
func RefOf(object *unstructured.Unstructured) Ref {
	kind := object.GroupVersionKind()
	return Ref{Group: kind.Group, Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName()}
}

// GroupKind returns the object's type.
func (r Ref) GroupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

func (r Ref) String() string { return r.Kind + " " + path.Join(r.Namespace, r.Name) }

// Compare orders references.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Group, other.Group), cmp.Compare(r.Kind, other.Kind),
		cmp.Compare(r.Namespace, other.Namespace), cmp.Compare(r.Name, other.Name))
}

// Action is what a pass did with an object.
type Action string

// The actions. Updated stands for a new wish and for repaired drift alike.
const (
	Unchanged Action = "Unchanged"
	Created   Action = "Created"
	Updated   Action = "Updated"
	Pruned    Action = "Pruned"
	Failed    Action = "Failed"
)

// Outcome is what became of one object.
type Outcome struct {
	Ref    Ref
	Action Action
	// Live is the stored object, unless it was pruned or failed.
	Live *unstructured.Unstructured
	// Replaced is what was stored before, if the object was updated or pruned.
	Replaced *unstructured.Unstructured
	Err      error
}

// Result has an outcome for each object of the set, in its order, and then for each that left it.
type Result []Outcome

// Err joins the failures, each under its object's name.
func (r Result) Err() error {
	var errs []error
	for _, outcome := range r {
		if outcome.Err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", outcome.Ref, outcome.Err))
		}
	}
	return errors.Join(errs...)
}

// Count returns how many objects met with an action.
func (r Result) Count(action Action) (count int) {
	for _, outcome := range r {
		if outcome.Action == action {
			count++
		}
	}
	return count
}
