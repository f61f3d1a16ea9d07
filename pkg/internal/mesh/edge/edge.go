// Package edge brings Lintel's own proxies into a mesh, and takes them out again.
package edge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsapply "k8s.io/client-go/applyconfigurations/apps/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	appslisters "k8s.io/client-go/listers/apps/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod"
	"knative.dev/pkg/system"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/restart"
)

const (
	fieldManager      = "lintel-mesh-edge"
	defaultDeployment = "lintel-proxy"
)

// Joiner changes the Deployment of the proxies in the controller's namespace.
type Joiner struct {
	client      appsclient.DeploymentInterface
	deployments appslisters.DeploymentNamespaceLister
	pods        corelisters.PodNamespaceLister
	restarter   *restart.Restarter
}

// New belongs in a controller's constructor.
func New(ctx context.Context, restarter *restart.Restarter) *Joiner {
	home := system.Namespace()
	return &Joiner{
		client:      kubeclient.Get(ctx).AppsV1().Deployments(home),
		deployments: deploymentinformer.Get(ctx).Lister().Deployments(home),
		pods:        podinformer.Get(ctx).Lister().Pods(home),
		restarter:   restarter,
	}
}

// Reconcile returns nil if the proxies are as the Mesh asks, and else the reason why not.
func (j *Joiner) Reconcile(ctx context.Context, mesh *v1alpha1.Mesh, clusterDomain string) error {
	spec, status := mesh.Spec.Edge, &mesh.Status
	if status.Edge != nil && (spec == nil || deploymentOf(spec) != status.Edge.Deployment) {
		if err := j.leave(ctx, status.Edge.Deployment); err != nil {
			return err
		}
		status.Edge = nil
	}
	if spec == nil {
		return nil
	}

	deployment, err := j.deployments.Get(deploymentOf(spec))
	if err != nil {
		return fmt.Errorf("spec.edge.deployment: %w in namespace %s; install Lintel there", err, system.Namespace())
	}
	if status.Edge == nil {
		if !status.GetCondition(v1alpha1.MeshControlPlaneReady).IsTrue() {
			return errors.New("waiting for the control plane")
		}
		// The next pass makes the change, so that no crash can leave one that status does not know of.
		status.Edge = &v1alpha1.EdgeStatus{Deployment: deployment.Name}
		return errors.New("about to restart the proxies with a sidecar")
	}
	if deployment, err = j.join(ctx, deployment, settingsOf(spec, clusterDomain)); err != nil {
		return err
	}
	if err := j.inspect(ctx, mesh, deployment); err != nil {
		return err
	}
	status.Edge.Joined = true
	return nil
}

func deploymentOf(spec *v1alpha1.Edge) string { return cmp.Or(spec.Deployment, defaultDeployment) }

func (j *Joiner) leave(ctx context.Context, name string) error {
	if _, err := j.deployments.Get(name); apierrors.IsNotFound(err) {
		return nil
	}
	_, err := j.apply(ctx, appsapply.Deployment(name, system.Namespace()))
	return err
}

func (j *Joiner) join(ctx context.Context, deployment *appsv1.Deployment, wanted settings) (*appsv1.Deployment, error) {
	template := &deployment.Spec.Template
	i := slices.IndexFunc(template.Spec.Containers, func(c corev1.Container) bool { return variable(c, injectionVariable) != nil })
	if i < 0 {
		return nil, fmt.Errorf("no container of Deployment %s has the variable %s, so clients could steer its sidecar; copy the proxy's env from config/",
			deployment.Name, injectionVariable)
	}
	if wanted.holdIn(template, template.Spec.Containers[i]) {
		return deployment, nil
	}
	container := coreapply.Container().WithName(template.Spec.Containers[i].Name).
		WithEnv(coreapply.EnvVar().WithName(domainVariable).WithValue(wanted.clusterDomain))
	return j.apply(ctx, appsapply.Deployment(deployment.Name, deployment.Namespace).WithSpec(appsapply.DeploymentSpec().WithTemplate(
		coreapply.PodTemplateSpec().WithAnnotations(wanted.annotations).WithSpec(coreapply.PodSpec().WithContainers(container)))))
}

func (j *Joiner) apply(ctx context.Context, fields *appsapply.DeploymentApplyConfiguration) (*appsv1.Deployment, error) {
	return j.client.Apply(ctx, fields, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
}

// inspect returns nil once every pod has a sidecar. It replaces those that the injector missed.
func (j *Joiner) inspect(ctx context.Context, mesh *v1alpha1.Mesh, deployment *appsv1.Deployment) error {
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			return fmt.Errorf("the old proxies serve on, since new ones are refused: %s; under the restricted Pod Security profile Linkerd needs its CNI plugin",
				condition.Message)
		}
	}
	selector, err := metav1.LabelSelectorAsSelector(deployment.Spec.Selector)
	if err != nil {
		return err
	}
	pods, err := j.pods.List(selector)
	if err != nil {
		return err
	}
	bare := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !linkerd.Live(pod) || requireSidecar(pod) == nil })
	if len(bare) == 0 && (mesh.Status.Edge.Joined || slices.ContainsFunc(pods, linkerd.Ready)) {
		return nil
	}

	missed := slices.DeleteFunc(bare, func(pod *corev1.Pod) bool { return pod.Annotations[linkerd.InjectAnnotation] != linkerd.Ingress })
	report, err := j.restarter.Restart(ctx, restart.Request{
		Cause: restart.Injection, Goal: "edge", Pods: missed, Accept: requireSidecar, Policy: mesh.Spec.Restarts,
		Urgency: restart.Pressing, // Every backend with a Server refuses such a proxy.
	})
	switch {
	case err != nil:
		return err
	case len(report.Workloads) > 0:
		return fmt.Errorf("%d of the proxies started with no sidecar. %s", len(missed), report.Workloads[0])
	default:
		return fmt.Errorf("waiting for Deployment %s to roll out", deployment.Name)
	}
}

func requireSidecar(pod *corev1.Pod) error {
	if _, found := linkerd.ProxyOf(pod); !found {
		return errors.New("the injector would give it no sidecar")
	}
	return nil
}
