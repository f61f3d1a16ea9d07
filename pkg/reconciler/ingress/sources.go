package ingress

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	serviceinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/service"
	sliceinformer "knative.dev/pkg/client/injection/kube/informers/discovery/v1/endpointslice"
	"knative.dev/pkg/client/injection/kube/informers/factory"
	ingressinformer "knative.dev/pkg/client/injection/kube/informers/networking/v1/ingress"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/logging"

	"lintel.dev/lintel/pkg/internal/chain"
	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/serving"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/sharedmain"
)

// translateCluster returns a translation that is fed with all that the controller has the right to read.
func translateCluster(ctx context.Context, config *flags.Config, proxies serving.Proxies) (*live.Translation, error) {
	options, process, client := config.Translate, sharedmain.FromContext(ctx), kubeclient.Get(ctx)
	if name := options.WatchNamespace; name != "" {
		// Under namespace Roles the answer is Forbidden, and the check is left out.
		if _, err := client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("--watch-namespace: there is no namespace %q; create it, or correct the flag", name)
		}
	}
	optional, err := clusterInformers(ctx, &options)
	if err != nil {
		return nil, err
	}

	queue := feed.NewQueue()
	fetch := feed.FetchOptions{Client: client, Namespace: options.WatchNamespace, Report: queue.Add}
	if fetch.Metadata, err = metadata.NewForConfig(injection.GetConfig(ctx)); err != nil {
		return nil, err
	}
	if config.CompleteChains {
		fetch.Amend = chain.New(options.AllowLocalTargets).Complete
	}
	fetcher, err := feed.NewFetcher(ctx, fetch)
	if err != nil {
		return nil, err
	}
	process.Go("fetching Secrets and ConfigMaps", fetcher.Run)

	// These three start only after the last constructor, which can thus still add to what the first delivery waits for.
	injected := []cache.SharedIndexInformer{ingressinformer.Get(ctx).Informer(), serviceinformer.Get(ctx).Informer(), sliceinformer.Get(ctx).Informer()}
	translation := live.New(options, queue, fetcher, proxies)
	for _, informer := range append(injected, optional...) {
		if err := translation.Watch(informer); err != nil {
			return nil, err
		}
	}
	for _, informer := range optional {
		process.Go("running an informer", func(ctx context.Context) error {
			informer.RunWithContext(ctx)
			return nil
		})
	}
	return translation, nil
}

// clusterInformers returns the informers of cluster-wide kinds, and notes in options what cannot be read.
// They are not injected, since those start on import and would wait for ever under namespace Roles.
func clusterInformers(ctx context.Context, options *translate.Options) ([]cache.SharedIndexInformer, error) {
	client := kubeclient.Get(ctx)
	// Rights that are still being applied must not pass for rights withheld, so the one that is always needed comes first.
	if err := feed.AwaitList(ctx, "Ingresses", client.NetworkingV1().Ingresses(options.WatchNamespace).List); err != nil {
		return nil, err
	}
	var informers []cache.SharedIndexInformer

	switch allowed, err := feed.MayList(ctx, client.NetworkingV1().IngressClasses().List); {
	case err != nil:
		return nil, err
	case allowed:
		informers = append(informers, factory.Get(ctx).Networking().V1().IngressClasses().Informer())
	default:
		logging.FromContext(ctx).Warn("No right to list IngressClasses, so only the kubernetes.io/ingress.class annotation counts")
		options.IngressClassesUnreadable = true
	}

	if options.NamespaceSelector != nil {
		switch allowed, err := feed.MayList(ctx, client.CoreV1().Namespaces().List); {
		case err != nil:
			return nil, err
		case !allowed:
			return nil, errors.New("--watch-namespace-selector needs the right to list and watch namespaces; grant it, or use --watch-namespace")
		}
		informers = append(informers, factory.Get(ctx).Core().V1().Namespaces().Informer())
	}
	return informers, nil
}
