package installation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/manifest"
	"lintel.dev/lintel/pkg/internal/translate"
)

// Cluster is an API server to read.
type Cluster struct {
	Client kubernetes.Interface
	// Name is for people.
	Name string
	// Namespace is read in place of the whole cluster, where the user may not list that.
	Namespace string
}

// parallelFetches bounds the Secrets and ConfigMaps that are requested at once.
const parallelFetches = 8

// FromCluster lists the routing objects and the workloads. Secrets and
// ConfigMaps are never listed: Translate gets those that are referred to.
func FromCluster(ctx context.Context, cluster Cluster, options Options) (*Installation, error) {
	r := &clusterReader{Cluster: cluster, source: translate.NewMemory(translate.Secret, translate.ConfigMap)}
	in := &Installation{Origin: cluster.Name, Source: r.source, fetch: r.fetch}
	listings := listingsOf(cluster.Client)
	var group errgroup.Group
	for _, l := range listings {
		group.Go(func() error { return r.list(ctx, l) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var classesUnreadable bool
	for _, l := range listings {
		switch {
		case l.forbidden == nil:
		case l.needed && l.narrowed:
			in.remark(finding.Warning, fmt.Sprintf("you may list %s only in namespace %s, so conflicts with other namespaces go unseen", l.resource, r.Namespace), "")
		case l.needed:
			return nil, fmt.Errorf("%w; if you may read one namespace, name it with --namespace", l.forbidden)
		default:
			classesUnreadable = classesUnreadable || l.resource == "ingressclasses"
			in.remark(finding.Warning, fmt.Sprintf("you may not list %s in the whole cluster, so %s", l.resource, l.loss), "")
		}
	}
	if err := in.findControllers(r.sortedWorkloads(), nil, options); err != nil {
		return nil, err
	}
	for _, c := range in.Controllers {
		c.Config.Translate.AssumeIngressClass = classesUnreadable
	}
	return in, nil
}

// listing is one resource to list, and then how that went.
type listing struct {
	resource string
	page     func(ctx context.Context, namespace string, options metav1.ListOptions) (runtime.Object, error)
	// Without a needed resource there is nothing to say. Without another, loss follows.
	needed bool
	loss   string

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

type clusterReader struct {
	Cluster
	source *translate.Memory

	mu        sync.Mutex
	workloads []manifest.Workload
}

func (r *clusterReader) list(ctx context.Context, l *listing) error {
	listIn := func(namespace string) error {
		return pager.New(func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			return l.page(ctx, namespace, o)
		}).EachListItem(ctx, metav1.ListOptions{}, r.keep)
	}
	err := listIn(metav1.NamespaceAll)
	if apierrors.IsForbidden(err) {
		l.forbidden = err
		if r.Namespace != "" {
			err = listIn(r.Namespace)
			l.narrowed = err == nil
		}
	}
	if err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("listing %s in %s: %w", l.resource, r.Name, err)
	}
	return nil
}

func (r *clusterReader) keep(item runtime.Object) error {
	object := item.(translate.Object)
	workload := manifest.Workload{Object: finding.Object{Namespace: object.GetNamespace(), Name: object.GetName()}}
	switch o := item.(type) {
	case *appsv1.Deployment:
		workload.Object.Kind, workload.Containers = "Deployment", o.Spec.Template.Spec.Containers
	case *appsv1.DaemonSet:
		workload.Object.Kind, workload.Containers = "DaemonSet", o.Spec.Template.Spec.Containers
	default:
		r.source.Put(object)
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.workloads = append(r.workloads, workload)
	return nil
}

func (r *clusterReader) sortedWorkloads() []manifest.Workload {
	return slices.SortedFunc(slices.Values(r.workloads), func(a, b manifest.Workload) int { return a.Object.Compare(b.Object) })
}

var errForbidden = errors.New("you may not read it, though the controller may")

func (r *clusterReader) fetch(ctx context.Context, keys []translate.Key) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFetches)
	for _, key := range keys {
		group.Go(func() (err error) {
			var object translate.Object
			if key.Kind == translate.Secret {
				object, err = r.Client.CoreV1().Secrets(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
			} else {
				object, err = r.Client.CoreV1().ConfigMaps(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
			}
			switch {
			case err == nil:
				r.source.Put(object)
			case apierrors.IsForbidden(err):
				r.source.Fail(key, errForbidden)
			case apierrors.IsNotFound(err), !requestable(key):
				r.source.Delete(key)
			default:
				return fmt.Errorf("reading %s: %w", key, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// requestable reports whether a name can be part of a URL. One bad reference must not fail the whole reading.
func requestable(key translate.Key) bool {
	return key.Namespace != "" && key.Name != "" && len(rest.IsValidPathSegmentName(key.Namespace))+len(rest.IsValidPathSegmentName(key.Name)) == 0
}
