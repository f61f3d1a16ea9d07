package installation

import (
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"lintel.dev/lintel/pkg/internal/manifest"
)

// listing is one resource to list, and then how that went.
type listing struct {
	resource string
	page     func(ctx context.Context, namespace string, options metav1.ListOptions) (runtime.Object, error)
	// Without a needed resource there is nothing to say. Without another, loss follows.
	needed bool
	loss   string
	// custom resources come from a CRD, which may not be installed.
	custom bool

	forbidden error
	narrowed  bool
}

func listingsOf(c kubernetes.Interface) []*listing {
	const unseen = "the controller and its flags may go unseen"
	return []*listing{
		{resource: "ingresses", needed: true, page: func(ctx context.Context, ns string, o metav1.ListOptions) (runtime.Object, error) {
			return c.NetworkingV1().Ingresses(ns).List(ctx, o)
		}},
		{resource: "services", needed: true, page: func(ctx context.Context, ns string, o metav1.ListOptions) (runtime.Object, error) {
			return c.CoreV1().Services(ns).List(ctx, o)
		}},
		{resource: "endpointslices", loss: "Services may seem to have no endpoints", page: func(ctx context.Context, ns string, o metav1.ListOptions) (runtime.Object, error) {
			return c.DiscoveryV1().EndpointSlices(ns).List(ctx, o)
		}},
		{resource: "ingressclasses", loss: "the class named by --ingress-class is taken to be the controller's", page: func(ctx context.Context, _ string, o metav1.ListOptions) (runtime.Object, error) {
			return c.NetworkingV1().IngressClasses().List(ctx, o)
		}},
		{resource: "namespaces", loss: "--watch-namespace-selector matches none", page: func(ctx context.Context, _ string, o metav1.ListOptions) (runtime.Object, error) {
			return c.CoreV1().Namespaces().List(ctx, o)
		}},
		{resource: "deployments", loss: unseen, page: func(ctx context.Context, ns string, o metav1.ListOptions) (runtime.Object, error) {
			return c.AppsV1().Deployments(ns).List(ctx, o)
		}},
		{resource: "daemonsets", loss: unseen, page: func(ctx context.Context, ns string, o metav1.ListOptions) (runtime.Object, error) {
			return c.AppsV1().DaemonSets(ns).List(ctx, o)
		}},
	}
}

// customListings read each kind in the newest version that the cluster serves, if it serves any.
func customListings(client dynamic.Interface) []*listing {
	var listings []*listing
	for _, name := range slices.Sorted(maps.Keys(manifest.Kinds)) {
		kind := manifest.Kinds[name]
		if kind.Resource == "" {
			continue
		}
		listings = append(listings, &listing{resource: kind.Resource, custom: true, page: func(ctx context.Context, ns string, o metav1.ListOptions) (runtime.Object, error) {
			if kind.ClusterScoped {
				ns = metav1.NamespaceAll
			}
			for _, version := range kind.Versions {
				list, err := client.Resource(schema.GroupVersionResource{Group: kind.Group, Version: version, Resource: kind.Resource}).Namespace(ns).List(ctx, o)
				if !apierrors.IsNotFound(err) {
					return list, err
				}
			}
			return &unstructured.UnstructuredList{}, nil
		}})
	}
	return listings
}
