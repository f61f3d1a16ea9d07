package sharedmain

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/logging"
)

// A Condition returns nil once it holds, or else the reason why not.
type Condition func(context.Context) error

// Group is a set of controllers that cannot start until something else is there.
// While it waits, the rest of the process runs and is ready.
type Group struct {
	// Name is for the log.
	Name string
	// When is tried every few seconds until it holds.
	When Condition
	// Informers add the group's own clients and informers to its context, in order. They must not be registered
	// with injection.Default, where they would hold up the whole process. One that only adds a client returns nil.
	Informers []injection.InformerInjector
	// Controllers get that context and a ConfigMap watcher of their own. They cannot be webhooks.
	Controllers []injection.ControllerConstructor
}

// Late returns a constructor that starts the group once its condition holds.
func Late(group Group) injection.ControllerConstructor {
	return func(ctx context.Context, _ configmap.Watcher) *controller.Impl {
		process := FromContext(ctx)
		process.Go("starting "+group.Name, func(context.Context) error { return process.startLate(ctx, group) })
		return nil
	}
}

func (p *Process) startLate(ctx context.Context, group Group) error {
	// The group may read the informers of the process, so they sync first.
	select {
	case <-p.started:
	case <-ctx.Done():
		return nil
	}
	ctx = logging.WithLogger(ctx, logging.FromContext(ctx).Named(group.Name))
	if err := retry(ctx, "the condition to start", group.When); err != nil {
		return err
	}

	// Made before the injectors run, since they may put another cluster's client in the context.
	watcher, err := newWatcher(ctx)
	if err != nil {
		return err
	}
	var informers []controller.Informer
	for _, inject := range group.Informers {
		var informer controller.Informer
		if ctx, informer = inject(ctx); informer != nil {
			informers = append(informers, informer)
		}
	}
	controllers := construct(ctx, watcher, group.Controllers)
	if len(webhookHandlers(controllers)) > 0 {
		return errors.New("a webhook cannot start late; give its constructor to Main")
	}
	if err := startWatcher(ctx, watcher); err != nil {
		return err
	}
	if err := p.syncInformers(ctx, informers); err != nil {
		return err
	}
	p.startControllers(ctx, controllers)
	logging.FromContext(ctx).Infow("Started", "controllers", len(controllers), "informers", len(informers))
	return nil
}

// Served holds once the process's API server serves all of the resources, as it does when their CRDs are established.
func Served(resources ...schema.GroupVersionResource) Condition {
	return func(ctx context.Context) error {
		for _, resource := range resources {
			var served metav1.APIResourceList
			request := kubeclient.Get(ctx).Discovery().RESTClient().Get().AbsPath("/apis", resource.Group, resource.Version)
			if err := request.Do(ctx).Into(&served); err != nil {
				return fmt.Errorf("%s: %w", resource.GroupVersion(), err)
			}
			if !slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == resource.Resource }) {
				return fmt.Errorf("%s has no resource %s", resource.GroupVersion(), resource.Resource)
			}
		}
		return nil
	}
}

// Reachable holds once another cluster's API server answers and accepts the credentials.
func Reachable(cluster *rest.Config) Condition {
	return func(ctx context.Context) error {
		client, err := discovery.NewDiscoveryClientForConfig(cluster)
		if err != nil {
			return err
		}
		return client.RESTClient().Get().AbsPath("/api").Do(ctx).Error()
	}
}
