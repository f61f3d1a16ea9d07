package bundle

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/rollout"
)

func (r *bundleReconciler) members(bundle string, memo *memo) ([]*rollout.Site, error) {
	all, err := r.sites.List(labels.Everything())
	var sites []*rollout.Site
	for _, site := range all {
		if site.IsMember() {
			namespace := site.HubNamespace()
			sites = append(sites, &rollout.Site{
				Name: site.Name, Namespace: namespace, Labels: site.Labels, Online: site.IsOnline(),
				Assignment: r.assignment(namespace, bundle), Obstacle: memo.obstacles[namespace].message,
			})
		}
	}
	slices.SortFunc(sites, func(a, b *rollout.Site) int { return cmp.Compare(a.Name, b.Name) })
	return sites, err
}

// welcomes reports whether a namespace is that of a site which is neither revoked nor deleted.
func (r *bundleReconciler) welcomes(namespace string) bool {
	site, err := r.sites.Get(v1alpha1.SiteOfNamespace(namespace))
	return err == nil && site.IsWelcome() && site.HubNamespace() == namespace
}

// confirmMembers returns a conflict if the cache may have missed a revocation or a deletion.
// A watch outlives the right to start it, so a site that has left would still obey a write to its Assignment.
func (r *bundleReconciler) confirmMembers(ctx context.Context) error {
	list, err := r.metadata.Resource(v1alpha1.SchemeGroupVersion.WithResource("sites")).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing the Sites: %w", err)
	}
	generations := map[types.UID]int64{}
	for _, site := range list.Items {
		if site.DeletionTimestamp == nil {
			generations[site.UID] = site.Generation
		}
	}
	cached, err := r.sites.List(labels.Everything())
	for _, site := range cached {
		if generation, found := generations[site.UID]; site.IsMember() && (!found || generation > site.Generation) {
			return apierrors.NewConflict(v1alpha1.Resource("sites"), site.Name, errStale)
		}
	}
	return err
}
