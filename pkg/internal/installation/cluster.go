package installation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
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
	// Custom reads the kinds that CRDs define.
	Custom dynamic.Interface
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
	listings := append(listingsOf(cluster.Client), customListings(cluster.Custom)...)
	var group errgroup.Group
	for _, l := range listings {
		group.Go(func() error { return r.list(ctx, l) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var (
		classesUnreadable bool
		unlisted          []string
	)
	for _, l := range listings {
		switch {
		case l.forbidden == nil:
		case l.custom:
			unlisted = append(unlisted, l.resource)
		case l.needed && l.narrowed:
			in.remark(finding.Warning, fmt.Sprintf("you may list %s only in namespace %s, so conflicts with other namespaces go unseen", l.resource, r.Namespace))
		case l.needed:
			return nil, fmt.Errorf("%w; if you may read one namespace, name it with --namespace", l.forbidden)
		default:
			classesUnreadable = classesUnreadable || l.resource == "ingressclasses"
			in.remark(finding.Warning, fmt.Sprintf("you may not list %s in the whole cluster, so %s", l.resource, l.loss))
		}
	}
	// The API server refuses before it looks, so this does not say that the kinds exist.
	if len(unlisted) > 0 {
		in.remark(finding.Note, "you may not list "+strings.Join(unlisted, ", ")+" in the whole cluster, so any that exist may go unseen")
	}
	if err := in.findControllers(r.sortedWorkloads(), nil, options); err != nil {
		return nil, err
	}
	for _, c := range in.Controllers {
		c.Config.Translate.AssumeIngressClass = classesUnreadable
	}
	return in, nil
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
	case *unstructured.Unstructured:
		typed := manifest.Kinds[o.GetKind()].New()
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, typed); err != nil {
			return fmt.Errorf("reading %s/%s: %w", o.GetNamespace(), o.GetName(), err)
		}
		r.source.Put(typed)
		return nil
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
