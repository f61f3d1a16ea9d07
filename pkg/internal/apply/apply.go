// Package apply keeps a set of objects in a cluster, by server-side apply.
//
// It repairs the fields that the set names, and leaves those that others add. It prunes
// what has left the set and still bears its mark, but never a Namespace or a CRD.
package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	definitionTimeout = 15 * time.Second
	definitionPoll    = 200 * time.Millisecond
)

// Options describe one set.
type Options struct {
	// Manager is the field manager, and the value of OwnerAnnotation. No two sets may share one.
	Manager   string
	Inventory Inventory
	// Namespace is for the objects that need one and name none.
	Namespace string
	// Adopt takes over an existing object that no other manager has marked. Otherwise that object fails.
	Adopt bool
	// Allow, if set, is asked before an object is read, applied or pruned.
	Allow func(Ref) error
}

// Applier keeps one set. It is not safe for concurrent use.
type Applier struct {
	client  Client
	options Options
	// verified spares a pass every request but a read, for an object that is as it was.
	verified map[Ref]verification
}

type verification struct{ desired, live digest }

// New returns an Applier, which is worth keeping from one pass to the next.
func New(client Client, options Options) *Applier {
	options.Namespace = cmp.Or(options.Namespace, metav1.NamespaceDefault)
	if options.Allow == nil {
		options.Allow = func(Ref) error { return nil }
	}
	return &Applier{client: client, options: options, verified: map[Ref]verification{}}
}

// pass is one run over a set.
type pass struct {
	*Applier
	inventory sets.Set[Ref]
	wanted    sets.Set[Ref]
	// defined has the kinds whose CRDs this pass wrote, and when to stop waiting for each.
	defined map[schema.GroupKind]time.Time
}

// item is an object on its way. Desired is nil if it may not be written.
type item struct {
	Outcome
	desired *unstructured.Unstructured
}

func (a *Applier) begin(ctx context.Context) (*pass, error) {
	refs, err := a.options.Inventory.Load(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the inventory: %w", err)
	}
	return &pass{Applier: a, inventory: sets.New(refs...), wanted: sets.New[Ref](), defined: map[schema.GroupKind]time.Time{}}, nil
}

// Check writes nothing. It fails the objects that are malformed, repeated, not allowed, somebody
// else's or of a kind that is not served yet.
func (a *Applier) Check(ctx context.Context, objects []*unstructured.Unstructured) (Result, error) {
	p, err := a.begin(ctx)
	if err != nil {
		return nil, err
	}
	result := make(Result, len(objects))
	for i, object := range objects {
		result[i] = p.inspect(ctx, object).Outcome
	}
	return result, ctx.Err()
}

// Apply makes the cluster hold the objects, and no longer those of an earlier set. An object's
// failure is in the result and holds up no other; the error is the inventory's or the context's.
func (a *Applier) Apply(ctx context.Context, objects []*unstructured.Unstructured) (Result, error) {
	p, err := a.begin(ctx)
	if err != nil {
		return nil, err
	}
	items := make([]item, len(objects))
	for _, current := range []stage{foundations, ordinary, interceptors} {
		if err := p.applyStage(ctx, current, objects, items); err != nil {
			return nil, err
		}
	}
	pruned, err := p.prune(ctx)
	if err != nil {
		return nil, err
	}

	result := make(Result, 0, len(items)+len(pruned))
	for _, it := range items {
		// What left may have stood in the way, such as an object of another name with the same port or host.
		if it.Action == Failed && it.desired != nil && pruned.Count(Pruned) > 0 {
			p.write(ctx, &it)
		}
		if it.Action == Failed {
			it.Live = nil
		}
		result = append(result, it.Outcome)
	}
	return append(result, pruned...), ctx.Err()
}

func (p *pass) applyStage(ctx context.Context, current stage, objects []*unstructured.Unstructured, items []item) error {
	var ready []*item
	inventory := p.inventory.Clone()
	for i, object := range objects {
		if stageOf(RefOf(object).GroupKind()) != current {
			continue
		}
		if items[i] = p.inspect(ctx, object); items[i].desired == nil {
			continue
		}
		if ready = append(ready, &items[i]); current != foundations {
			inventory.Insert(items[i].Ref)
		}
	}
	// First the inventory, so that a crash leaves no object that nothing remembers.
	if err := p.save(ctx, inventory); err != nil {
		return err
	}
	for _, it := range ready {
		p.write(ctx, it)
		if it.Ref.GroupKind() == definitionKind && (it.Action == Created || it.Action == Updated) {
			p.defined[definedKind(it.Live)] = time.Now().Add(definitionTimeout)
		}
	}
	return ctx.Err()
}

func (p *pass) save(ctx context.Context, inventory sets.Set[Ref]) error {
	if inventory.Equal(p.inventory) {
		return nil
	}
	if err := p.options.Inventory.Save(ctx, sorted(inventory)); err != nil {
		return fmt.Errorf("saving the inventory: %w", err)
	}
	p.inventory = inventory
	return nil
}

func sorted(refs sets.Set[Ref]) []Ref {
	list := refs.UnsortedList()
	slices.SortFunc(list, Ref.Compare)
	return list
}

// inspect reads the stored object, and decides whether it may be written.
func (p *pass) inspect(ctx context.Context, object *unstructured.Unstructured) item {
	ref, err := p.locate(ctx, object)
	fail := func(err error) item { return item{Outcome: Outcome{Ref: ref, Action: Failed, Err: err}} }
	if err != nil {
		// Whatever its scope is, an object that is still in the set must not be pruned.
		p.wanted.Insert(ref, ref.in(""), ref.in(cmp.Or(ref.Namespace, p.options.Namespace)))
		return fail(err)
	}
	if p.wanted.Has(ref) {
		return fail(refusalError{errors.New("it is listed twice; remove one")})
	}
	p.wanted.Insert(ref)
	if err := p.options.Allow(ref); err != nil {
		return fail(refusalError{err})
	}
	desired, err := prepare(object, p.options.Manager)
	if err != nil {
		return fail(refusalError{err})
	}
	desired.SetNamespace(ref.Namespace)

	live, err := p.client.Get(ctx, ref, object.GroupVersionKind().Version)
	if apierrors.IsNotFound(err) {
		live = nil
	} else if err != nil {
		return fail(err)
	} else if err := p.claim(ref, live); err != nil {
		return fail(err)
	}
	return item{Outcome: Outcome{Ref: ref, Action: Unchanged, Live: live}, desired: desired}
}

func (r Ref) in(namespace string) Ref {
	r.Namespace = namespace
	return r
}

// locate gives an object the namespace that its kind calls for.
func (p *pass) locate(ctx context.Context, object *unstructured.Unstructured) (Ref, error) {
	ref, kind := RefOf(object), object.GroupVersionKind()
	if kind.Version == "" || ref.Kind == "" || ref.Name == "" {
		return ref, refusalError{errors.New("it needs apiVersion, kind and metadata.name")}
	}
	namespaced, err := p.client.Namespaced(ctx, kind)
	if deadline, fresh := p.defined[ref.GroupKind()]; fresh && meta.IsNoMatchError(err) {
		// At the deadline, the last error says more than the poll's.
		_ = wait.PollUntilContextTimeout(ctx, definitionPoll, time.Until(deadline), false, func(context.Context) (bool, error) {
			namespaced, err = p.client.Namespaced(ctx, kind)
			return !meta.IsNoMatchError(err), nil
		})
	}
	switch {
	case err != nil:
		return ref, err
	case namespaced:
		return ref.in(cmp.Or(ref.Namespace, p.options.Namespace)), nil
	default:
		return ref.in(""), nil
	}
}

// claim returns an error unless a stored object is the set's, or may become so. A lost mark is drift.
func (p *pass) claim(ref Ref, live *unstructured.Unstructured) error {
	switch owner := ownerOf(live); {
	case live.GetDeletionTimestamp() != nil:
		return errors.New("it is being deleted, and will be made again once it is gone")
	case owner == p.options.Manager, stageOf(ref.GroupKind()) == foundations:
		return nil
	case owner != "":
		return refusalError{fmt.Errorf("%w and belongs to %s; remove it there", ErrForeign, owner)}
	case p.options.Adopt, p.inventory.Has(ref):
		return nil
	default:
		return refusalError{fmt.Errorf("%w; delete it, or hand it over with the annotation %s=%s", ErrForeign, OwnerAnnotation, p.options.Manager)}
	}
}

func (p *pass) write(ctx context.Context, it *item) {
	desired := digestOf(it.desired)
	stored, err := p.converge(ctx, it, desired)
	if it.Err = discreet(it.Ref, err); err != nil {
		it.Action = Failed
		return
	}
	live := digestOf(stored)
	switch {
	case it.Live == nil:
		it.Action = Created
	case live != digestOf(it.Live):
		it.Action, it.Replaced = Updated, it.Live
	default:
		it.Action = Unchanged
	}
	it.Live, p.verified[it.Ref] = stored, verification{desired, live}
}

// converge leaves it to a dry run to tell drift from defaults and from what others added.
func (p *pass) converge(ctx context.Context, it *item, desired digest) (*unstructured.Unstructured, error) {
	options := metav1.ApplyOptions{FieldManager: p.options.Manager, Force: true}
	if last, known := p.verified[it.Ref]; it.Live != nil && (!known || last.desired == desired) {
		live := digestOf(it.Live)
		if live == last.live {
			return it.Live, nil
		}
		trial := options
		trial.DryRun = []string{metav1.DryRunAll}
		if would, err := p.client.Apply(ctx, it.desired, trial); err == nil && digestOf(would) == live {
			return it.Live, nil
		}
	}
	return p.client.Apply(ctx, it.desired, options)
}
