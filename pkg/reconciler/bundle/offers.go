package bundle

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/apis"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/content"
	"lintel.dev/lintel/pkg/internal/fleet/rollout"
)

// memo spares a Bundle's passes the repeating of work. To lose it costs only that work.
type memo struct {
	uid types.UID
	// confirmed is the generation that the cache of Sites is known to be no older than.
	confirmed int64
	// reviewed is the generation that has these faults.
	reviewed int64
	faults   *apis.FieldError
	// compiled has the revisions that the last pass used.
	compiled map[types.UID]*compiled
	// obstacles are by namespace.
	obstacles map[string]obstacle
}

// obstacle is the API server's refusal of a write.
type obstacle struct {
	message string
	at      time.Time
}

func (r *bundleReconciler) memoOf(bundle *v1alpha1.Bundle) *memo {
	if stored, found := r.memos.Load(bundle.Name); found && stored.(*memo).uid == bundle.UID {
		return stored.(*memo)
	}
	fresh := &memo{uid: bundle.UID, obstacles: map[string]obstacle{}}
	r.memos.Store(bundle.Name, fresh)
	return fresh
}

type compiled struct {
	template *content.Template
	// err is set for a revision that this release cannot read.
	err error
	// verdicts has what the translator said of each ID, as a func() error that asks it once.
	verdicts sync.Map
	// faults has the text of those that failed.
	faults sync.Map
}

// offers are the revisions as the sites would get them, for one pass.
type offers struct {
	memo      *memo
	revisions revisionSet
	earlier   map[types.UID]*compiled
}

func (m *memo) offers(revisions revisionSet) *offers {
	o := &offers{memo: m, revisions: revisions, earlier: m.compiled}
	m.compiled = map[types.UID]*compiled{}
	return o
}

func (o *offers) compile(revision *v1alpha1.BundleRevision) *compiled {
	c := cmp.Or(o.memo.compiled[revision.UID], o.earlier[revision.UID])
	if c == nil {
		c = &compiled{}
		var errs *apis.FieldError
		if c.template, errs = content.Compile(&revision.Spec.Content); errs != nil {
			c.err = errs
		}
	}
	o.memo.compiled[revision.UID] = c
	return c
}

// offer does not run the translator, which would take a pass over a large fleet
// too long. It knows the faults that came to light when a site's turn came.
func (o *offers) offer(number int64, site *rollout.Site) rollout.Offer {
	revision := o.revisions[number]
	c := o.compile(revision)
	if c.err != nil {
		return rollout.Offer{Selected: true, Fault: c.err.Error()}
	}
	if !c.template.Selects(site.Labels) {
		return rollout.Offer{}
	}
	variant, err := c.template.For(site.Name, site.Labels)
	if err != nil {
		return rollout.Offer{Selected: true, Fault: err.Error()}
	}
	offer := rollout.Offer{Selected: true, ID: variant.Digest(string(revision.UID))}
	if fault, found := c.faults.Load(offer.ID); found {
		offer.Fault = fault.(string)
	}
	return offer
}

var errFaulty = errors.New("the manifests are invalid for the site")

// manifests is safe for concurrent use, for an order that came from offer.
func (o *offers) manifests(ctx context.Context, order rollout.Order) ([]runtime.RawExtension, error) {
	c := o.memo.compiled[o.revisions[order.Spec.Revision].UID]
	variant, err := c.template.For(order.Site.Name, order.Site.Labels)
	if err != nil {
		return nil, err
	}
	verdict, _ := c.verdicts.LoadOrStore(order.Spec.ID, sync.OnceValue(func() error { return variant.Check(ctx) }))
	if fault := verdict.(func() error)(); fault != nil {
		c.faults.Store(order.Spec.ID, fault.Error())
		return nil, errFaulty
	}
	return variant.Render()
}
