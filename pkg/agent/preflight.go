package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/restmapper"
	"knative.dev/pkg/logging"

	"lintel.dev/lintel/pkg/internal/agent/work"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
	"lintel.dev/lintel/pkg/internal/overview"
)

// preflight holds the agent's flags against its own cluster. A site that joined with
// a mistake in them would fail its first Bundle, and so roll back a whole wave.
type preflight struct {
	kube    kubernetes.Interface
	home    string
	options work.Options
}

func (p preflight) check(ctx context.Context) error {
	if _, err := p.kube.CoreV1().ConfigMaps(p.home).Get(ctx, overview.ConfigMapName, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return fmt.Errorf("there is no Lintel in namespace %s; apply config/", p.home)
	} else if err != nil {
		return err
	}
	errs := []error{
		p.may(ctx, authorizationv1.ResourceAttributes{Namespace: p.home, Resource: "secrets", Name: identity.BootstrapSecret}, "delete"),
		p.may(ctx, authorizationv1.ResourceAttributes{Namespace: p.options.StateNamespace, Resource: "secrets"}, "get", "list", "create", "update", "delete"),
	}
	groups, err := restmapper.GetAPIGroupResources(p.kube.Discovery())
	if err != nil {
		return fmt.Errorf("asking which kinds the cluster serves: %w", err)
	}
	mapper := restmapper.NewDiscoveryRESTMapper(groups)
	for _, kind := range p.options.Kinds {
		if mapping, err := mapper.RESTMapping(schema.ParseGroupKind(kind)); err == nil {
			errs = append(errs, p.mayApply(ctx, mapping))
		} else if !slices.Contains(work.DefaultOptions().Kinds, kind) {
			// Its CRD may come later.
			logging.FromContext(ctx).Warnf("--allow-kinds has %s, which this cluster does not serve", kind)
		}
	}
	return errors.Join(errs...)
}

func (p preflight) mayApply(ctx context.Context, mapping *meta.RESTMapping) error {
	namespaces := p.options.Namespaces
	if mapping.Scope.Name() == meta.RESTScopeNameRoot || slices.Contains(namespaces, "*") {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range namespaces {
		// RBAC has no patterns to ask about.
		if strings.Contains(namespace, "*") {
			continue
		}
		resource := authorizationv1.ResourceAttributes{Namespace: namespace, Group: mapping.Resource.Group, Resource: mapping.Resource.Resource}
		if err := p.may(ctx, resource, "get", "create", "patch"); err != nil {
			return fmt.Errorf("%w; give it that right, or narrow --allow-kinds or --allow-namespaces", err)
		}
	}
	return nil
}

func (p preflight) may(ctx context.Context, resource authorizationv1.ResourceAttributes, verbs ...string) error {
	for _, verb := range verbs {
		resource.Verb = verb
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &resource}}
		answer, err := p.kube.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		if !answer.Status.Allowed {
			where := "across the cluster"
			if resource.Namespace != "" {
				where = "in namespace " + resource.Namespace
			}
			return fmt.Errorf("the agent may not %s %s %s", verb, schema.GroupResource{Group: resource.Group, Resource: resource.Resource}, where)
		}
	}
	return nil
}
