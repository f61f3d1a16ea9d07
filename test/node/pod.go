//go:build linux

package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// pod takes one Pod from its binding to its deletion.
type pod struct {
	node    *Node
	object  *corev1.Pod
	dir     string
	network *podNetwork
	volumes *volumes
	// init holds the sidecars too, in their order.
	init, main []*container

	// wanted ends when the pod's deletion begins, and grace when nothing of it may still run.
	wanted, grace        context.Context
	beginDeletion, abort context.CancelFunc
	deadline             sync.Once

	changed   signal
	published corev1.PodStatus

	// mu guards what status reads, here and in the containers.
	mu       sync.Mutex
	obstacle error
}

func newPod(ctx context.Context, n *Node, object *corev1.Pod, index int) *pod {
	p := &pod{
		node:    n,
		object:  object,
		dir:     filepath.Join(n.dir, string(object.UID)),
		network: newPodNetwork(n.cluster.Network, index),
		changed: newSignal(),
	}
	p.volumes = newVolumes(p)
	p.grace, p.abort = context.WithCancel(ctx)
	p.wanted, p.beginDeletion = context.WithCancel(p.grace)
	for _, spec := range object.Spec.InitContainers {
		p.init = append(p.init, newContainer(p, spec, true))
	}
	for _, spec := range object.Spec.Containers {
		p.main = append(p.main, newContainer(p, spec, false))
	}
	return p
}

func (p *pod) String() string { return p.object.Namespace + "/" + p.object.Name }

func (p *pod) containers() []*container { return slices.Concat(p.init, p.main) }

// terminate begins the deletion. A later call can only cut it short, as a forced deletion does.
func (p *pod) terminate(grace time.Duration) {
	if grace == 0 {
		p.abort()
		return
	}
	p.deadline.Do(func() { time.AfterFunc(grace, p.abort) })
	p.beginDeletion()
}

func (p *pod) run(ctx context.Context) {
	publishing, stopPublishing := context.WithCancel(ctx)
	var publisher sync.WaitGroup
	publisher.Go(func() { repeat(publishing, p.changed, p.publishStatus) })

	if err := p.live(); err != nil {
		p.node.t.Errorf("The test node cannot run pod %s: %v", p, err)
		p.update(func() { p.obstacle = err })
	}
	<-p.wanted.Done()
	stopPublishing()
	publisher.Wait()

	if err := errors.Join(p.network.detach(), os.RemoveAll(p.dir)); err != nil {
		p.node.t.Errorf("Cleaning up after pod %s: %v", p, err)
	}
	for !p.confirmDeletion(ctx) && sleep(ctx, resync) {
		continue
	}
}

// live returns once no container runs or will run again.
func (p *pod) live() error {
	if err := checkSupported(p.object); err != nil {
		return err
	}
	if err := p.network.attach(p.object.Spec.SecurityContext); err != nil {
		return err
	}
	for _, c := range p.containers() {
		if err := c.prepare(); err != nil {
			return fmt.Errorf("container %s: %w", c.spec.Name, err)
		}
	}
	// A ConfigMap or Secret that is missing may yet appear.
	for !p.refresh(p.wanted) {
		if !sleep(p.wanted, resync) {
			return nil
		}
	}
	refreshing, stopRefreshing := context.WithCancel(p.grace)
	var refresher sync.WaitGroup
	refresher.Go(func() { repeat(refreshing, nil, func(ctx context.Context) { p.refresh(ctx) }) })
	p.runContainers()
	stopRefreshing()
	refresher.Wait()
	return nil
}

// refresh brings volumes and host names up to date, and reports whether it could.
func (p *pod) refresh(ctx context.Context) bool {
	err := p.volumes.sync(ctx)
	hosts := p.node.hostsFile(p.object.Namespace)
	for _, c := range p.containers() {
		err = errors.Join(err, c.writeHosts(hosts))
	}
	p.update(func() { p.obstacle = err })
	return err == nil
}

// runContainers keeps the kubelet's order: init containers one by one, sidecars
// among them, then the rest together. Sidecars stop last, in reverse.
func (p *pod) runContainers() {
	for _, c := range p.init {
		if !c.sidecar {
			if !c.run(p.wanted) {
				return
			}
			continue
		}
		needed, release := context.WithCancel(p.grace)
		var sidecar sync.WaitGroup
		sidecar.Go(func() { c.run(needed) })
		defer sidecar.Wait()
		defer release()
		select {
		case <-c.startedOnce.Done():
		case <-p.wanted.Done():
			return
		}
	}
	var running sync.WaitGroup
	for _, c := range p.main {
		running.Go(func() { c.run(p.wanted) })
	}
	running.Wait()
}

func (p *pod) confirmDeletion(ctx context.Context) bool {
	options := metav1.NewDeleteOptions(0)
	options.Preconditions = metav1.NewUIDPreconditions(string(p.object.UID))
	err := p.node.cluster.Client.CoreV1().Pods(p.object.Namespace).Delete(ctx, p.object.Name, *options)
	return err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err)
}

// update changes what status reads, and has the status published.
func (p *pod) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.changed.raise()
}
