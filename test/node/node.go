//go:build linux

// Package node stands in for the scheduler, the kubelet, kube-proxy and cluster
// DNS, so that a test cluster can run manifests exactly as they are shipped.
//
// Each pod gets a network namespace on the cluster's bridge. Each container is a
// plain process, whose root directory holds its image and its volumes, and which
// runs as the user that its security context names. Images are static Go
// programs. A pod that asks for something the node cannot do fails the test.
//
// The node is no security boundary, and enforces no resource limits.
package node

import (
	"context"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	corelisters "k8s.io/client-go/listers/core/v1"
	discoverylisters "k8s.io/client-go/listers/discovery/v1"
	"k8s.io/client-go/tools/cache"

	"lintel.dev/lintel/test/cluster"
	"lintel.dev/lintel/test/registry"
)

const (
	// Name is the name of the Node object.
	Name = "test-node"

	// resync is how soon the node retries a failed call to the API server, and
	// how soon a change reaches a pod's volumes and host names.
	resync = 500 * time.Millisecond
)

// Options say where images come from. An image named ko://PACKAGE needs neither.
type Options struct {
	// Registry serves the images that were pushed to it.
	Registry *registry.Registry
	// StandIns maps images, named with no tag, to the static binaries that play their part.
	StandIns map[string]string
}

// Node runs all pods of one cluster.
type Node struct {
	t       testing.TB
	cluster *cluster.Cluster
	dir     string
	images  *images
	tasks   sync.WaitGroup

	podLister  corelisters.PodLister
	configMaps corelisters.ConfigMapLister
	secrets    corelisters.SecretLister
	services   corelisters.ServiceLister
	slices     discoverylisters.EndpointSliceLister

	mu sync.Mutex
	// pods keeps deleted pods too, for their logs.
	pods map[types.UID]*pod
}

// Start joins a node to the cluster, until the test ends.
func Start(t testing.TB, c *cluster.Cluster, options Options) *Node {
	t.Helper()
	factory := informers.NewSharedInformerFactory(c.Client, 0)
	core := factory.Core().V1()
	n := &Node{
		t:          t,
		cluster:    c,
		dir:        t.TempDir(),
		images:     &images{Options: options, dir: t.TempDir()},
		podLister:  core.Pods().Lister(),
		configMaps: core.ConfigMaps().Lister(),
		secrets:    core.Secrets().Lister(),
		services:   core.Services().Lister(),
		slices:     factory.Discovery().V1().EndpointSlices().Lister(),
		pods:       map[types.UID]*pod{},
	}
	podsChanged, servicesChanged := n.changes(core.Pods().Informer()), n.changes(core.Services().Informer())
	n.register(n.serveLogs())

	ctx := t.Context()
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	forwarder := newForwarder(n)
	n.tasks.Go(func() { repeat(ctx, podsChanged, n.syncPods) })
	n.tasks.Go(func() { repeat(ctx, servicesChanged, forwarder.sync) })
	t.Cleanup(func() {
		n.tasks.Wait()
		factory.Shutdown()
		if t.Failed() {
			n.logPods()
		}
	})
	return n
}

func (n *Node) register(kubeletPort int32) {
	n.t.Helper()
	nodes := n.cluster.Client.CoreV1().Nodes()
	_, err := nodes.Create(n.t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: Name, Labels: map[string]string{corev1.LabelHostname: Name, corev1.LabelOSStable: "linux"}},
		Status: corev1.NodeStatus{
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: n.cluster.Gateway.String()}},
			Conditions:      []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: kubeletPort}},
		},
	}, metav1.CreateOptions{})
	if err == nil {
		// The API server taints a new node as not ready, which would keep DaemonSets off it.
		_, err = nodes.Patch(n.t.Context(), Name, types.MergePatchType, []byte(`{"spec": {"taints": null}}`), metav1.PatchOptions{})
	}
	if err != nil {
		n.t.Fatalf("Registering the node: %v", err)
	}
}

// syncPods binds new pods, starts bound ones, and tells running ones of their deletion.
func (n *Node) syncPods(ctx context.Context) {
	objects, _ := n.podLister.List(labels.Everything()) // A lister's List cannot fail.
	present := map[types.UID]*corev1.Pod{}
	for _, object := range objects {
		switch object.Spec.NodeName {
		case Name:
			present[object.UID] = object
		case "":
			// The next pass tries again.
			_ = n.cluster.Client.CoreV1().Pods(object.Namespace).Bind(ctx, &corev1.Binding{
				ObjectMeta: metav1.ObjectMeta{Name: object.Name, UID: object.UID},
				Target:     corev1.ObjectReference{Kind: "Node", Name: Name},
			}, metav1.CreateOptions{})
		}
	}

	n.mu.Lock()
	defer n.mu.Unlock()
	for uid, object := range present {
		if n.pods[uid] == nil {
			p := newPod(ctx, n, object, len(n.pods))
			n.pods[uid] = p
			n.tasks.Go(func() { p.run(ctx) })
		}
	}
	for uid, p := range n.pods {
		if object := present[uid]; object == nil {
			p.terminate(0)
		} else if grace := object.DeletionGracePeriodSeconds; grace != nil {
			p.terminate(time.Duration(*grace) * time.Second)
		}
	}
}

func (n *Node) changes(informer cache.SharedInformer) signal {
	changed := newSignal()
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { changed.raise() },
		UpdateFunc: func(_, _ any) { changed.raise() },
		DeleteFunc: func(any) { changed.raise() },
	})
	if err != nil {
		n.t.Fatal(err)
	}
	return changed
}
