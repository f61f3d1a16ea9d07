//go:build linux && suite

package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/sharedmain"
	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
)

var widgets = schema.GroupVersionResource{Group: "example.dev", Version: "v1", Resource: "widgets"}

const widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.dev}
spec:
  group: example.dev
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`

type widgetInformerKey struct{}

func withWidgetInformer(ctx context.Context) (context.Context, controller.Informer) {
	client := dynamic.NewForConfigOrDie(injection.GetConfig(ctx))
	informer := dynamicinformer.NewDynamicSharedInformerFactory(client, 0).ForResource(widgets).Informer()
	return context.WithValue(ctx, widgetInformerKey{}, informer), informer
}

// widgetReconciler notes the keys that it reconciles as their leader.
type widgetReconciler struct {
	reconciler.LeaderAwareFuncs
	led program.Log
}

func (r *widgetReconciler) Reconcile(_ context.Context, key string) error {
	name, err := cache.ParseObjectName(key)
	if err == nil && r.IsLeaderFor(name.AsNamespacedName()) {
		_, err = fmt.Fprintln(&r.led, key)
	}
	return err
}

func (r *widgetReconciler) newController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	informer := ctx.Value(widgetInformerKey{}).(cache.SharedIndexInformer)
	impl := controller.NewContext(ctx, r, controller.ControllerOptions{WorkQueueName: "widgets", Logger: logging.FromContext(ctx)})
	r.PromoteFunc = func(reconciler.Bucket, func(reconciler.Bucket, types.NamespacedName)) error {
		impl.GlobalResync(informer)
		return nil
	}
	if _, err := informer.AddEventHandler(controller.HandleAll(impl.Enqueue)); err != nil {
		sharedmain.FromContext(ctx).Fail(err)
	}
	return impl
}

func TestAGroupStartsWhenItsCRDAppears(t *testing.T) {
	t.Setenv("SYSTEM_NAMESPACE", systemNamespace)
	s := newSite(t)
	probes := replica{address: s.NewAddress()}
	config := sharedmain.DefaultConfig()
	config.Cluster.REST, config.HealthHost = s.Config, probes.address.String()
	r := &widgetReconciler{}

	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		done <- sharedmain.New("example", config).Run(ctx, sharedmain.Late(sharedmain.Group{
			Name:        "widgets",
			When:        sharedmain.Served(widgets),
			Informers:   []injection.InformerInjector{withWidgetInformer},
			Controllers: []injection.ControllerConstructor{r.newController},
		}))
	}()
	stop := sync.OnceValue(func() error {
		cancel()
		return <-done
	})
	defer func() { _ = stop() }()

	await.Until(t, "the process to be ready without the CRD", func() error {
		_, err := probes.get(healthPort, "/readyz")
		return err
	})
	s.Apply(t, widgetCRD)
	await.Until(t, "a Widget to be accepted", func() error {
		if out, err := s.Kubectl("apiVersion: example.dev/v1\nkind: Widget\nmetadata: {namespace: shop, name: one}", "apply", "--filename=-"); err != nil {
			return errors.New(out)
		}
		return nil
	})
	await.Until(t, "the Widget to be reconciled", func() error { return contains(r.led.String(), "shop/one", true) })

	if err := stop(); err != nil {
		t.Fatal(err)
	}
	if holder := s.lease(t, "example.widgets.00-of-01").HolderIdentity; holder != nil && *holder != "" {
		t.Errorf("The group's Lease is still held by %q", *holder)
	}
}
