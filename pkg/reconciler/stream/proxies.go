package stream

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/kmeta"
	"knative.dev/pkg/logging"
	o11yconfigmap "knative.dev/pkg/observability/configmap"
	"knative.dev/pkg/system"

	"lintel.dev/lintel/pkg/internal/delivery/identity"
	"lintel.dev/lintel/pkg/internal/delivery/server"
	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/provision"
	"lintel.dev/lintel/pkg/internal/telemetry"
	"lintel.dev/lintel/pkg/sharedmain"
)

// proxyComponent is the proxy's name in config-logging.
const proxyComponent = "proxy"

// expectIngressProxies tells the server which pods get traffic, connected or not.
func expectIngressProxies(watches *watches, client kubernetes.Interface, options *Options) {
	endpointSlices := narrowed(client, func(list *metav1.ListOptions) {
		list.LabelSelector = labels.Set{discoveryv1.LabelServiceName: options.service}.String()
	}).Discovery().V1().EndpointSlices()
	watches.add(endpointSlices.Informer(), func(any) {
		// A lister that reads a cache has no way to fail.
		all, _ := endpointSlices.Lister().List(labels.Everything())
		options.server.Expect(identity.Account{}, readyPods(all))
	})
}

// expectGatewayProxies does the same for each Gateway, whose Service has the name of its ServiceAccount.
// An EndpointSlice has the labels of its Service.
func expectGatewayProxies(watches *watches, client kubernetes.Interface, scope string, stream *server.Server) {
	endpointSlices := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithNamespace(scope),
		informers.WithTweakListOptions(func(list *metav1.ListOptions) { list.LabelSelector = provision.ProxiesLabel }),
	).Discovery().V1().EndpointSlices()
	watches.add(endpointSlices.Informer(), func(item any) {
		slice, err := kmeta.DeletionHandlingAccessor(item)
		if err != nil {
			return
		}
		account := identity.Account{Namespace: slice.GetNamespace(), Name: slice.GetLabels()[discoveryv1.LabelServiceName]}
		all, _ := endpointSlices.Lister().EndpointSlices(account.Namespace).List(labels.Set{discoveryv1.LabelServiceName: account.Name}.AsSelector())
		stream.Expect(account, readyPods(all))
	})
}

func readyPods(all []*discoveryv1.EndpointSlice) []string {
	var pods []string
	for _, slice := range all {
		for _, endpoint := range slice.Endpoints {
			if target := endpoint.TargetRef; target != nil && target.Kind == "Pod" && ptr.Deref(endpoint.Conditions.Ready, true) {
				pods = append(pods, target.Name)
			}
		}
	}
	slices.Sort(pods)
	return slices.Compact(pods)
}

// followRuntime passes on what config-logging and config-observability say of proxies, which cannot read them.
// A bad edit leaves the last good values; sharedmain reports it.
func followRuntime(watcher configmap.Watcher, stream *server.Server) {
	follow := func(name string, observe configmap.Observer) {
		absent := corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: system.Namespace(), Name: name}}
		watcher.(configmap.DefaultingWatcher).WatchWithDefault(absent, observe)
	}
	follow(logging.ConfigMapName(), func(configMap *corev1.ConfigMap) {
		if config, err := sharedmain.ParseLogging(configMap); err == nil {
			stream.SetRuntime(func(runtime *wire.Runtime) { runtime.LogLevel = config.Level(proxyComponent).String() })
		}
	})
	follow(o11yconfigmap.Name(), func(configMap *corev1.ConfigMap) {
		if config, err := sharedmain.ParseObservability(configMap); err == nil {
			stream.SetRuntime(func(runtime *wire.Runtime) {
				runtime.Profiling = config.Profiling == telemetry.Enabled
				runtime.ContentionProfiling = runtime.Profiling && config.Contention == telemetry.Enabled
			})
		}
	})
}
