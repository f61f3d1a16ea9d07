package mesh

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/pki"
	"lintel.dev/lintel/pkg/internal/rotation"
)

const podsPerPage = 500

// evidence is what the pods of one mesh show.
type evidence struct {
	pods  []rotation.Pod
	byKey map[string]*corev1.Pod
	// bundles spares parsing the same text for each pod.
	bundles map[string]pki.Certificates
}

func newEvidence() evidence {
	return evidence{byKey: map[string]*corev1.Pod{}, bundles: map[string]pki.Certificates{}}
}

func (e *evidence) add(pod *corev1.Pod) {
	proxy, meshed := linkerd.ProxyOf(pod)
	component := ""
	// Only the control plane's own namespace is believed, since anybody can label a pod.
	if pod.Namespace == pod.Labels[linkerd.ControlPlaneLabel] {
		component = linkerd.Component(pod)
	}
	reader := slices.Contains([]string{linkerd.Identity, linkerd.Injector, linkerd.Destination}, component)
	if !linkerd.Live(pod) || !meshed && !reader {
		return
	}
	anchors, parsed := e.bundles[proxy.Bundle]
	if !parsed {
		anchors, _ = pki.ParseCertificates([]byte(proxy.Bundle)) // A pod whose bundle cannot be read trusts nothing.
		e.bundles[proxy.Bundle] = anchors
	}
	key := pod.Namespace + "/" + pod.Name
	e.byKey[key] = pod
	e.pods = append(e.pods, rotation.Pod{
		Key: key, Component: component, Created: pod.CreationTimestamp.Time, Anchors: anchors, ReadsBundle: proxy.ByReference || !meshed,
	})
}

func (p *pass) meshed() labels.Selector {
	return labels.SelectorFromValidatedSet(labels.Set{linkerd.ControlPlaneLabel: p.namespace})
}

func (p *pass) readCachedPods() error {
	pods, err := p.pods.List(p.meshed())
	p.evidence = newEvidence()
	for _, pod := range pods {
		p.evidence.add(pod)
	}
	return err
}

// readLivePods comes before each step that cannot be taken back, since the cache may lack the one pod that forbids it.
func (p *pass) readLivePods(ctx context.Context) error {
	live, options := newEvidence(), metav1.ListOptions{LabelSelector: p.meshed().String(), Limit: podsPerPage}
	for {
		page, err := p.client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, options)
		if err != nil {
			return fmt.Errorf("listing the meshed pods: %w", err)
		}
		for i := range page.Items {
			live.add(&page.Items[i])
		}
		if options.Continue = page.Continue; page.Continue == "" {
			p.evidence = live
			return nil
		}
	}
}

// issuerUpdated returns when the identity service last said that it had loaded an issuer, if that is of interest.
func (p *pass) issuerUpdated(ctx context.Context) (last time.Time, _ error) {
	if issuer := p.mesh.Status.Issuer; issuer == nil || issuer.Awaited == nil {
		return last, nil
	}
	selector := fields.SelectorFromSet(fields.Set{"reason": "IssuerUpdated", "involvedObject.name": "linkerd-identity"})
	events, err := p.client.CoreV1().Events(p.namespace).List(ctx, metav1.ListOptions{FieldSelector: selector.String()})
	if err != nil {
		return last, fmt.Errorf("listing the events of the identity service: %w", err)
	}
	for _, event := range events.Items {
		last = slices.MaxFunc([]time.Time{last, event.LastTimestamp.Time, event.EventTime.Time}, time.Time.Compare)
	}
	return last, nil
}
