package meshpolicy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/record"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	listers "lintel.dev/lintel/pkg/client/trust/listers/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/apply"
	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/reconciler/meshpolicy/resources"
)

// driftPeriod is how soon a policy that somebody changed is put right.
const driftPeriod = 30 * time.Second

type policyReconciler struct {
	reconciler.LeaderAwareFuncs

	key types.NamespacedName
	// account is that of the Ingress proxies.
	account     types.NamespacedName
	meshes      listers.MeshLister
	translation *live.Translation
	cluster     apply.Client
	objects     dynamic.Interface
	applier     *apply.Applier
	events      record.EventRecorder
}

// Reconcile keeps all policies as one set. With no Mesh, or a suspended one, it changes nothing.
func (r *policyReconciler) Reconcile(ctx context.Context, _ string) error {
	meshes, err := r.meshes.List(labels.Everything())
	suspended := slices.ContainsFunc(meshes, func(m *v1alpha1.Mesh) bool { return m.Spec.Suspend })
	if err != nil || len(meshes) == 0 || suspended || !r.IsLeaderFor(r.key) || r.translation.Ready() != nil {
		return err
	}
	var ports []translate.MeshPort
	if slices.ContainsFunc(meshes, func(m *v1alpha1.Mesh) bool { return m.Spec.Edge != nil }) {
		if !slices.ContainsFunc(meshes, hasJoined) {
			return nil
		}
		ports = r.translation.Engine.MeshPorts()
	}
	if err := r.keep(ctx, ports); err != nil {
		return err
	}
	return controller.NewRequeueAfter(driftPeriod)
}

func hasJoined(mesh *v1alpha1.Mesh) bool { return mesh.Status.Edge != nil && mesh.Status.Edge.Joined }

func (r *policyReconciler) keep(ctx context.Context, ports []translate.MeshPort) error {
	p, err := r.plan(ctx, ports)
	if err != nil {
		for _, port := range ports {
			r.warn(port.Service, err)
		}
		return err
	}
	objects := make([]*unstructured.Unstructured, len(p.policies))
	for i, policy := range p.policies {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(policy.Object)
		if err != nil {
			return err
		}
		objects[i] = &unstructured.Unstructured{Object: content}
	}
	result, err := r.applier.Apply(ctx, objects)
	if err != nil {
		return err
	}
	for i, policy := range p.policies {
		if outcome := result[i]; outcome.Err != nil {
			r.warn(policy.service, fmt.Errorf("%s: %w", outcome.Ref, outcome.Err))
		}
	}
	return result[len(objects):].Err()
}

func (r *policyReconciler) plan(ctx context.Context, ports []translate.MeshPort) (p *plan, err error) {
	p = &plan{account: r.account}
	if len(ports) == 0 {
		return p, nil
	}
	if p.serverKind, err = r.served(ctx, resources.ServerKinds); err != nil {
		return nil, err
	}
	if p.authorizationKind, err = r.served(ctx, resources.AuthorizationKinds); err != nil {
		return nil, err
	}
	if p.servers, err = r.othersServers(ctx, p.serverKind); err != nil {
		return nil, err
	}
	for _, port := range ports {
		p.add(port)
	}
	return p, nil
}

// served returns the first of the kinds that the cluster has.
func (r *policyReconciler) served(ctx context.Context, kinds []schema.GroupVersionKind) (schema.GroupVersionKind, error) {
	for _, kind := range kinds {
		if _, err := r.cluster.Namespaced(ctx, kind); !meta.IsNoMatchError(err) {
			return kind, err
		}
	}
	return schema.GroupVersionKind{}, errors.New("the cluster has no kind " + kinds[0].GroupKind().String() + "; install Linkerd's CRDs")
}

// othersServers lists those that we do not keep.
func (r *policyReconciler) othersServers(ctx context.Context, kind schema.GroupVersionKind) ([]*resources.Object, error) {
	list, err := r.objects.Resource(kind.GroupVersion().WithResource("servers")).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var servers []*resources.Object
	for _, item := range list.Items {
		server := &resources.Object{}
		if item.GetAnnotations()[apply.OwnerAnnotation] != managerIn(r.key.Namespace) &&
			runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, server) == nil {
			servers = append(servers, server)
		}
	}
	return servers, nil
}

func (r *policyReconciler) warn(key translate.Key, err error) {
	service := &corev1.ObjectReference{APIVersion: "v1", Kind: key.Kind, Namespace: key.Namespace, Name: key.Name}
	if object, missing := r.translation.Memory.Get(key); missing == nil {
		service.UID = object.GetUID()
	}
	r.events.Event(service, corev1.EventTypeWarning, "MeshPolicyFailed", "The proxies are not admitted: "+err.Error())
}
