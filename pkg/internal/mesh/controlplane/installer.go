// Package controlplane installs Linkerd from the manifests that a Mesh refers to, and keeps it so.
// It never writes a certificate: those are the Mesh's own.
package controlplane

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/system"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/apply"
	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/sharedmain"
)

const (
	// A pass reads every object, and a Mesh is reconciled each second while it rotates.
	passInterval      = 4 * time.Second
	requestsPerSecond = 100
)

// Installer is safe for concurrent use on different namespaces.
type Installer struct {
	registry string
	library  library
	kube     kubernetes.Interface
	cluster  apply.Client

	mu     sync.Mutex
	planes map[string]*plane
}

// plane is one control plane, with its last pass.
type plane struct {
	applier *apply.Applier
	passed  time.Time
	spec    *v1alpha1.ControlPlane
	status  v1alpha1.ControlPlaneStatus
	err     error
}

// New needs Options among the program's options.
func New(ctx context.Context) *Installer {
	options, kube := ctx.Value(optionsKey{}).(*Options), kubeclient.Get(ctx)
	config := rest.CopyConfig(injection.GetConfig(ctx))
	config.QPS, config.Burst = requestsPerSecond, requestsPerSecond
	cluster, err := apply.Connect(config)
	if err != nil {
		sharedmain.FromContext(ctx).Fail(err)
	}
	return &Installer{
		registry: options.registry, library: library{kube.CoreV1().ConfigMaps(system.Namespace()), options.directory},
		kube: kube, cluster: cluster, planes: map[string]*plane{},
	}
}

// Reconcile applies the manifests, prunes and repairs drift. With no spec it only clears the status.
func (i *Installer) Reconcile(ctx context.Context, namespace string, spec *v1alpha1.ControlPlane, status *v1alpha1.ControlPlaneStatus) error {
	if spec == nil {
		*status = v1alpha1.ControlPlaneStatus{}
		return nil
	}
	p := i.planeIn(namespace)
	if time.Since(p.passed) >= passInterval || !equality.Semantic.DeepEqual(spec, p.spec) {
		p.status, p.err = i.pass(ctx, namespace, spec, p.applier)
		p.passed, p.spec = time.Now(), spec.DeepCopy()
	}
	p.status.DeepCopyInto(status)
	return p.err
}

func (i *Installer) planeIn(namespace string) *plane {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.planes[namespace] == nil {
		name := "lintel-mesh-" + namespace
		i.planes[namespace] = &plane{applier: apply.New(i.cluster, apply.Options{
			Manager: name, Inventory: apply.InConfigMap(i.library.configMaps, name+"-inventory"), Namespace: namespace, Adopt: true,
		})}
	}
	return i.planes[namespace]
}

func (i *Installer) pass(ctx context.Context, namespace string, spec *v1alpha1.ControlPlane, applier *apply.Applier) (status v1alpha1.ControlPlaneStatus, err error) {
	objects, err := i.library.read(ctx, spec.Manifests)
	if err != nil {
		return status, err
	}
	fit := adapter{namespace: namespace, registry: cmp.Or(spec.Registry, i.registry)}
	if live, err := i.kube.CoreV1().ConfigMaps(namespace).Get(ctx, linkerd.ConfigConfigMap, metav1.GetOptions{}); err == nil {
		fit.liveValues = live.Data[linkerd.ValuesKey]
	} else if !apierrors.IsNotFound(err) {
		return status, err
	}
	if objects, status.Withheld, err = fit.adapt(objects); err != nil {
		return status, err
	}
	objects, downgrades, err := withholdDowngrades(ctx, i.cluster, objects)
	if err != nil {
		return status, explain(err)
	}
	status.Withheld = append(status.Withheld, downgrades...)
	result, err := applier.Apply(ctx, objects)
	if err != nil {
		return status, explain(err)
	}
	err = summarize(ctx, result, &status)
	return status, err
}

func summarize(ctx context.Context, result apply.Result, status *v1alpha1.ControlPlaneStatus) error {
	var failure error
	for _, outcome := range result {
		if outcome.Err != nil {
			failure = cmp.Or(failure, fmt.Errorf("%s: %w", outcome.Ref, outcome.Err))
		} else if outcome.Action != apply.Unchanged {
			logging.FromContext(ctx).Infow("Changed the control plane", "object", outcome.Ref.String(), "action", outcome.Action)
		}
		if outcome.Live != nil {
			status.Objects++
			if !rolledOut(outcome.Live) {
				status.Unready = append(status.Unready, outcome.Ref.String())
			}
		}
	}
	if failure != nil {
		return explain(fmt.Errorf("%d of the objects cannot be applied. %w", result.Count(apply.Failed), failure))
	}
	return nil
}

func explain(err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w; the rights to install Linkerd are in config/trust/install/", err)
	}
	return err
}

// rolledOut is true for what is no workload.
func rolledOut(object *unstructured.Unstructured) bool {
	count := func(field ...string) int64 {
		number, _, _ := unstructured.NestedInt64(object.Object, field...)
		return number
	}
	var wanted, updated int64
	switch object.GroupVersionKind().GroupKind().String() {
	case "Deployment.apps", "StatefulSet.apps":
		wanted, updated = count("spec", "replicas"), min(count("status", "updatedReplicas"), count("status", "availableReplicas"))
		if count("status", "replicas") > wanted {
			return false
		}
	case "DaemonSet.apps":
		wanted, updated = count("status", "desiredNumberScheduled"), min(count("status", "updatedNumberScheduled"), count("status", "numberAvailable"))
	default:
		return true
	}
	return count("status", "observedGeneration") >= object.GetGeneration() && updated >= wanted
}
