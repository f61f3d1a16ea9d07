package gateway

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	kubefactory "knative.dev/pkg/client/injection/kube/informers/factory"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/kmeta"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"

	gatewayclient "lintel.dev/lintel/pkg/client/gatewayapi/client"
	"lintel.dev/lintel/pkg/internal/apiready"
	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/reconciler/gateway/provisioner"
	"lintel.dev/lintel/pkg/sharedmain"
)

const discoveryInterval = 3 * time.Second

// starter starts each kind once the API server serves it. CRDs are installed one by one, and some may never be,
// so they are not one group for sharedmain.Late.
type starter struct {
	shared  *live.Shared
	writer  *writer
	kinds   *dispatcher
	enqueue func(translate.Key)

	started sets.Set[string]
	// gatewaysOn means that the Gateway API is installed and may be read. gatewaysDenied means that it was logged that it may not.
	gatewaysOn, gatewaysDenied bool
}

func (s *starter) run(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, discoveryInterval, false, func(ctx context.Context) (bool, error) {
		err := s.startInstalled(ctx)
		return len(s.started) == len(allKinds), err
	})
}

// startInstalled waits for the API server to say what it serves, and starts what is new. The informers live as long as ctx.
func (s *starter) startInstalled(ctx context.Context) error {
	installed, err := discover(ctx)
	if err != nil {
		return err
	}
	if !s.gatewaysOn && installed.HasAll(translate.GatewayClass, translate.Gateway) {
		if s.gatewaysOn, err = s.enableGateways(ctx); err != nil {
			return err
		}
	}
	for _, k := range allKinds {
		if installed.Has(k.name) && !s.started.Has(k.name) && (s.gatewaysOn || k.name == translate.RoutePolicy) {
			if err := s.start(ctx, k); err != nil {
				return fmt.Errorf("starting %s: %w", k.name, err)
			}
		}
	}
	return nil
}

// discover returns the kinds that the API server serves in the versions that we read.
func discover(ctx context.Context) (sets.Set[string], error) {
	installed := sets.New[string]()
	err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, reconciler.DefaultTimeout)
		defer cancel()
		for _, version := range []schema.GroupVersion{gatewayVersion, edgeVersion} {
			var list metav1.APIResourceList
			err := apiready.Ask(ctx, kubeclient.Get(ctx).Discovery(), func() error {
				return kubeclient.Get(ctx).Discovery().RESTClient().Get().AbsPath("/apis", version.Group, version.Version).Do(ctx).Into(&list)
			})
			if err != nil && !apierrors.IsNotFound(err) {
				logging.FromContext(ctx).Debugw("Cannot tell which CRDs are installed", zap.Error(err))
				return false, nil
			}
			for _, resource := range list.APIResources {
				installed.Insert(resource.Kind)
			}
		}
		return true, nil
	})
	return installed, err
}

// enableGateways starts what Gateways need besides their own kinds, unless the controller may not read their classes.
func (s *starter) enableGateways(ctx context.Context) (bool, error) {
	allowed, err := feed.MayList(ctx, gatewayclient.Get(ctx).GatewayV1().GatewayClasses().List)
	if err != nil || !allowed {
		if err == nil && !s.gatewaysDenied {
			logging.FromContext(ctx).Warn("No right to list GatewayClasses, so no Gateway is served")
			s.gatewaysDenied = true
		}
		return false, err
	}

	// Listeners choose routes by their namespaces' labels. With a selector, the Ingress controller reads those already.
	if s.shared.Options.NamespaceSelector == nil {
		if err := s.watch(ctx, kubefactory.Get(ctx).Core().V1().Namespaces().Informer()); err != nil {
			return false, err
		}
	}
	proxies, err := provisioner.New(ctx, string(s.writer.controllerName), func(name types.NamespacedName) { s.enqueue(keyOf(translate.Gateway, name)) })
	if err != nil {
		return false, err
	}
	if proxies != nil {
		s.writer.provisioner = proxies
	}
	return true, nil
}

func (s *starter) start(ctx context.Context, k kind) error {
	ctx, injected := k.inject(ctx)
	informer := injected.(cache.SharedIndexInformer)
	if k.reconciler != nil {
		if err := s.kinds.add(k.name, k.reconciler(ctx, s.writer).(generated)); err != nil {
			return err
		}
		// The translation passes over a change of status, which another writer may have made.
		_, err := informer.AddEventHandler(controller.HandleAll(func(item any) {
			if object, err := kmeta.DeletionHandlingAccessor(item); err == nil {
				s.enqueue(translate.Key{Kind: k.name, Namespace: object.GetNamespace(), Name: object.GetName()})
			}
		}))
		if err != nil {
			return err
		}
	}
	s.started = s.started.Union(sets.New(k.name))
	logging.FromContext(ctx).Infow("Watching", "kind", k.name)
	return s.watch(ctx, informer)
}

func (s *starter) watch(ctx context.Context, informer cache.SharedIndexInformer) error {
	if err := s.shared.Translation.Watch(informer); err != nil {
		return err
	}
	sharedmain.FromContext(ctx).Go("running an informer", func(ctx context.Context) error {
		informer.RunWithContext(ctx)
		return nil
	})
	return nil
}
