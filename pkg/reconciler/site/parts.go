package site

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
	"lintel.dev/lintel/pkg/reconciler/site/resources"
)

// bySite indexes objects by their SiteLabel.
const bySite = "site"

// part is a kind of object of which each welcome site has one.
type part interface {
	watched() cache.SharedIndexInformer
	// inPlace reports whether the cache has the site's object as it should be.
	inPlace(*v1alpha1.Site) bool
	ensure(context.Context, *v1alpha1.Site) error
	// strays returns the objects that were made for a name and are not the owner's, which may be nil.
	strays(name string, owner *v1alpha1.Site) []metav1.Object
	remove(context.Context, metav1.Object) error
}

// newParts returns the parts in the order of their making.
func newParts(client kubernetes.Interface, factory informers.SharedInformerFactory) []part {
	rbac, watch := client.RbacV1(), factory.Rbac().V1()
	return []part{
		kind[*corev1.Namespace]{
			informer: factory.Core().V1().Namespaces().Informer(),
			client:   func(string) writer[*corev1.Namespace] { return client.CoreV1().Namespaces() },
			make:     resources.MakeNamespace,
			copy:     func(_, _ *corev1.Namespace) {},
		},
		kind[*rbacv1.ClusterRole]{
			informer: watch.ClusterRoles().Informer(),
			client:   func(string) writer[*rbacv1.ClusterRole] { return rbac.ClusterRoles() },
			make:     resources.MakeClusterRole,
			copy:     func(to, from *rbacv1.ClusterRole) { to.Rules = from.Rules },
		},
		kind[*rbacv1.ClusterRoleBinding]{
			informer: watch.ClusterRoleBindings().Informer(),
			client:   func(string) writer[*rbacv1.ClusterRoleBinding] { return rbac.ClusterRoleBindings() },
			make:     resources.MakeClusterRoleBinding,
			copy:     func(to, from *rbacv1.ClusterRoleBinding) { to.RoleRef, to.Subjects = from.RoleRef, from.Subjects },
		},
		kind[*rbacv1.RoleBinding]{
			informer: watch.RoleBindings().Informer(),
			client:   func(namespace string) writer[*rbacv1.RoleBinding] { return rbac.RoleBindings(namespace) },
			make:     resources.MakeRoleBinding,
			copy:     func(to, from *rbacv1.RoleBinding) { to.RoleRef, to.Subjects = from.RoleRef, from.Subjects },
		},
	}
}

type object interface {
	metav1.Object
	runtime.Object
}

type writer[T object] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
}

type kind[T object] struct {
	informer cache.SharedIndexInformer
	client   func(namespace string) writer[T]
	make     func(*v1alpha1.Site) T
	// copy carries over the fields that are the hub's to decide.
	copy func(to, from T)
}

func (k kind[T]) watched() cache.SharedIndexInformer { return k.informer }

func (k kind[T]) inPlace(site *v1alpha1.Site) bool {
	want := k.make(site)
	have, found, _ := k.informer.GetStore().Get(want) // It fails only for an object without metadata.
	if !found || have.(T).GetDeletionTimestamp() != nil {
		return false
	}
	_, changed := k.repaired(have.(T), want)
	return !changed
}

func (k kind[T]) repaired(have, want T) (next T, changed bool) {
	next = have.DeepCopyObject().(T)
	k.copy(next, want)
	labels := map[string]string{}
	maps.Copy(labels, have.GetLabels())
	maps.Copy(labels, want.GetLabels())
	next.SetLabels(labels)
	return next, !equality.Semantic.DeepEqual(have, next)
}

func (k kind[T]) ensure(ctx context.Context, site *v1alpha1.Site) error {
	want := k.make(site)
	client := k.client(want.GetNamespace())
	// A new site's objects are nearly sure to be missing, and an old one's to be there.
	if site.Status.Namespace == "" {
		if _, err := client.Create(ctx, want, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	have, err := client.Get(ctx, want.GetName(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		_, err = client.Create(ctx, want, metav1.CreateOptions{})
	case err != nil:
	case have.GetDeletionTimestamp() != nil:
		err = fmt.Errorf("%s is being deleted, and will be made again once it is gone", have.GetName())
	default:
		if next, changed := k.repaired(have, want); changed {
			_, err = client.Update(ctx, next, metav1.UpdateOptions{})
		}
	}
	return err
}

func (k kind[T]) strays(name string, owner *v1alpha1.Site) (strays []metav1.Object) {
	items, _ := k.informer.GetIndexer().ByIndex(bySite, name) // It fails only for an unknown index.
	for _, item := range items {
		if found := item.(T); isStray(found, owner) {
			strays = append(strays, found)
		}
	}
	return strays
}

// isStray reports whether an object was made for a Site other than owner, and is not on its way out.
// One that merely has the label is not the hub's to delete.
func isStray(found metav1.Object, owner *v1alpha1.Site) bool {
	namespace := cmp.Or(found.GetNamespace(), strings.TrimPrefix(found.GetName(), identity.ClusterNamePrefix))
	return found.GetDeletionTimestamp() == nil && v1alpha1.SiteOfNamespace(namespace) == found.GetLabels()[v1alpha1.SiteLabel] &&
		(owner == nil || !owner.IsWelcome() || owner.HubNamespace() != namespace)
}

func (k kind[T]) remove(ctx context.Context, stray metav1.Object) error {
	if err := k.client(stray.GetNamespace()).Delete(ctx, stray.GetName(), metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}
