package apply

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// prune deletes what has left the set. One that resists stays in the inventory, for the next pass.
func (p *pass) prune(ctx context.Context) (Result, error) {
	var result Result
	inventory := p.inventory.Clone()
	for _, current := range []stage{interceptors, ordinary} {
		for _, ref := range sorted(p.inventory.Difference(p.wanted)) {
			if stageOf(ref.GroupKind()) != current {
				continue
			}
			deleted, err := p.delete(ctx, ref)
			if err != nil {
				result = append(result, Outcome{Ref: ref, Action: Failed, Err: err})
				continue
			}
			inventory.Delete(ref)
			delete(p.verified, ref)
			if deleted != nil {
				result = append(result, Outcome{Ref: ref, Action: Pruned, Replaced: deleted})
			}
		}
	}
	return result, p.save(ctx, inventory)
}

// delete returns the object, if it has deleted one.
func (p *pass) delete(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	// What the set may no longer touch is left to those who may.
	if allowed := p.options.Allow(ref) == nil; !allowed {
		return nil, nil
	}
	live, err := p.client.Get(ctx, ref, "")
	if err == nil {
		if ownerOf(live) != p.options.Manager {
			return nil, nil
		}
		err = p.client.Delete(ctx, live)
	}
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil, nil
	}
	return live, err
}
