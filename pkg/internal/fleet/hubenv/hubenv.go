// Package hubenv carries to the hub's controllers what injection does not: its flags, and informers that see only the sites' objects.
package hubenv

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	coordinationinformers "k8s.io/client-go/informers/coordination/v1"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
)

// Settings are the hub's flags.
type Settings struct {
	Credential         v1alpha1.CredentialKind
	CredentialLifetime time.Duration
	RecoveryURL        string
	RecoveryPort       uint16
}

// Env is the same for all controllers.
type Env struct {
	Settings
	// Owned sees the objects that have a SiteLabel. Only the kinds that Register names are watched.
	Owned  informers.SharedInformerFactory
	Leases coordinationinformers.LeaseInformer
}

type key struct{}

// Get returns the Env that Register has put in the context.
func Get(ctx context.Context) *Env { return ctx.Value(key{}).(*Env) }

// Register has injection set up the Env and run its informers.
func Register(injector injection.Interface, settings Settings) {
	injector.RegisterInformerFactory(func(ctx context.Context) context.Context {
		narrowed := func(tweak func(*metav1.ListOptions)) informers.SharedInformerFactory {
			return informers.NewSharedInformerFactoryWithOptions(kubeclient.Get(ctx), 0,
				informers.WithTweakListOptions(tweak), informers.WithTransform(DropManagedFields))
		}
		return context.WithValue(ctx, key{}, &Env{
			Settings: settings,
			Owned:    narrowed(func(options *metav1.ListOptions) { options.LabelSelector = v1alpha1.SiteLabel }),
			Leases:   narrowed(feed.Named(identity.LeaseName)).Coordination().V1().Leases(),
		})
	})
	for _, informerOf := range []func(*Env) controller.Informer{
		func(e *Env) controller.Informer { return e.Leases.Informer() },
		func(e *Env) controller.Informer { return e.Owned.Core().V1().Namespaces().Informer() },
		func(e *Env) controller.Informer { return e.Owned.Core().V1().ServiceAccounts().Informer() },
		func(e *Env) controller.Informer { return e.Owned.Rbac().V1().ClusterRoles().Informer() },
		func(e *Env) controller.Informer { return e.Owned.Rbac().V1().ClusterRoleBindings().Informer() },
		func(e *Env) controller.Informer { return e.Owned.Rbac().V1().RoleBindings().Informer() },
		func(e *Env) controller.Informer {
			return e.Owned.Certificates().V1().CertificateSigningRequests().Informer()
		},
	} {
		injector.RegisterInformer(func(ctx context.Context) (context.Context, controller.Informer) { return ctx, informerOf(Get(ctx)) })
	}
}

// DropManagedFields is a transform for caches. Those fields are about half of a small object.
func DropManagedFields(item any) (any, error) {
	if object, err := meta.Accessor(item); err == nil {
		object.SetManagedFields(nil)
	}
	return item, nil
}
