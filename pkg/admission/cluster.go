package admission

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/injection"

	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/sharedmain"
)

// cluster is what the webhook knows: Ingresses, their classes, Services, the controller's
// own ConfigMaps, and the names of other ConfigMaps. Of Secrets it knows nothing.
type cluster struct {
	source  translate.Source
	options translate.Options
}

// watchCluster returns once it has seen every object, so that no request is judged against half a cluster.
func watchCluster(ctx context.Context, options translate.Options) (*cluster, error) {
	client, process := kubeclient.Get(ctx), sharedmain.FromContext(ctx)
	factory := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithNamespace(options.WatchNamespace))
	watched := []cache.SharedIndexInformer{factory.Networking().V1().Ingresses().Informer(), factory.Core().V1().Services().Informer()}

	// Rights that are still being applied must not pass for rights withheld, or every Ingress would look like another class's.
	if err := feed.AwaitList(ctx, "Ingresses", client.NetworkingV1().Ingresses(options.WatchNamespace).List); err != nil {
		return nil, err
	}
	classesReadable, err := feed.MayList(ctx, client.NetworkingV1().IngressClasses().List)
	if err != nil {
		return nil, err
	}
	if options.IngressClassesUnreadable = !classesReadable; classesReadable {
		watched = append(watched, factory.Networking().V1().IngressClasses().Informer())
	}
	if options.NamespaceSelector != nil {
		watched = append(watched, factory.Core().V1().Namespaces().Informer())
	}
	for _, name := range []types.NamespacedName{options.ConfigMap, options.TCPServicesConfigMap, options.UDPServicesConfigMap} {
		if name.Name != "" {
			one := informers.NewSharedInformerFactoryWithOptions(client, 0,
				informers.WithNamespace(name.Namespace), informers.WithTweakListOptions(feed.Named(name.Name)))
			watched = append(watched, one.Core().V1().ConfigMaps().Informer())
		}
	}

	names, err := configMapNames(ctx, options.WatchNamespace)
	if err != nil {
		return nil, err
	}
	run(process, names)
	synced := []cache.InformerSynced{names.HasSynced}
	memory := translate.NewMemory(translate.Secret)
	for _, informer := range watched {
		hasSynced, err := feed.Watch(informer, func(change feed.Change) { change.ApplyTo(memory) })
		if err != nil {
			return nil, err
		}
		synced = append(synced, hasSynced)
		run(process, informer)
	}
	cache.WaitForCacheSync(ctx.Done(), synced...)
	return &cluster{source: partialSource{memory, names.GetStore(), options.WatchNamespace}, options: options}, nil
}

func configMapNames(ctx context.Context, namespace string) (cache.SharedIndexInformer, error) {
	client, err := metadata.NewForConfig(injection.GetConfig(ctx))
	if err != nil {
		return nil, err
	}
	resource := corev1.SchemeGroupVersion.WithResource("configmaps")
	informer := metadatainformer.NewFilteredMetadataInformer(client, resource, namespace, 0, nil, nil).Informer()
	return informer, informer.SetTransform(func(item any) (any, error) {
		object := item.(*metav1.PartialObjectMetadata)
		object.ObjectMeta = metav1.ObjectMeta{Namespace: object.Namespace, Name: object.Name, ResourceVersion: object.ResourceVersion}
		return object, nil
	})
}

func run(process *sharedmain.Process, informer cache.SharedIndexInformer) {
	process.Go("running an informer", func(ctx context.Context) error {
		informer.RunWithContext(ctx)
		return nil
	})
}

// partialSource calls an object missing only if it is known to be. One whose content is
// unknown is pending, about which translation says nothing.
type partialSource struct {
	translate.Source
	configMaps cache.Store
	namespace  string
}

func (s partialSource) Get(key translate.Key) (translate.Object, error) {
	object, err := s.Source.Get(key)
	if key.Kind != translate.ConfigMap || !errors.Is(err, translate.ErrNotFound) {
		return object, err
	}
	_, exists, _ := s.configMaps.GetByKey(cache.NewObjectName(key.Namespace, key.Name).String())
	if unwatched := s.namespace != "" && s.namespace != key.Namespace; exists || unwatched {
		return nil, translate.ErrPending
	}
	return nil, err
}
