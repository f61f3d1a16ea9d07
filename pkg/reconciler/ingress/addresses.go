package ingress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/kmeta"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/internal/flags"
)

type address = networkingv1.IngressLoadBalancerIngress

// addressBook knows the addresses at which clients reach the proxies.
type addressBook struct {
	client   corev1client.CoreV1Interface
	flags    flags.Status
	services []types.NamespacedName
	nodes    func() []string
	logger   *zap.SugaredLogger

	serviceChanged, proxiesChanged signal

	mu        sync.Mutex
	addresses []address
}

func newAddressBook(client corev1client.CoreV1Interface, status flags.Status, nodes func() []string, logger *zap.SugaredLogger) *addressBook {
	b := &addressBook{client: client, flags: status, nodes: nodes, logger: logger, serviceChanged: newSignal(), proxiesChanged: newSignal()}
	for _, name := range []types.NamespacedName{status.Service, status.UDPService} {
		if name.Name != "" {
			b.services = append(b.services, name)
		}
	}
	return b
}

// current returns the sorted addresses, which nobody may change.
func (b *addressBook) current() []address {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.addresses
}

func (b *addressBook) serviceHandler() cache.ResourceEventHandler {
	return controller.HandleAll(func(item any) {
		service, err := kmeta.DeletionHandlingAccessor(item)
		if err == nil && slices.Contains(b.services, types.NamespacedName{Namespace: service.GetNamespace(), Name: service.GetName()}) {
			b.serviceChanged.raise()
		}
	})
}

// run follows the addresses, and calls changed when they differ. Services outside the watched namespace are polled.
func (b *addressBook) run(ctx context.Context, watchedNamespace string, changed func()) error {
	unwatched := slices.ContainsFunc(b.services, func(s types.NamespacedName) bool {
		return watchedNamespace != "" && s.Namespace != watchedNamespace
	})
	var logged string
	for {
		nodes := b.readyNodes()
		differ, err := b.refresh(ctx, nodes)
		if differ {
			changed()
		}
		if problem := fmt.Sprint(err); err != nil && problem != logged && ctx.Err() == nil {
			b.logger.Warnw("Leaving the addresses in status as they are", zap.Error(err))
		}
		logged = fmt.Sprint(err)

		pause := b.flags.Interval
		if unwatched || err != nil {
			pause = feed.PollInterval
		}
		if !b.awaitNews(ctx, nodes, time.After(pause)) {
			return nil
		}
	}
}

func (b *addressBook) awaitNews(ctx context.Context, nodes []string, timeout <-chan time.Time) bool {
	for {
		select {
		case <-ctx.Done():
			return false
		case <-timeout:
			return true
		case <-b.serviceChanged:
			return true
		case <-b.proxiesChanged:
			if !slices.Equal(nodes, b.readyNodes()) {
				return true
			}
		}
	}
}

func (b *addressBook) fromNodes() bool {
	return b.flags.Service.Name == "" && len(b.flags.Addresses) == 0
}

func (b *addressBook) readyNodes() []string {
	if !b.fromNodes() {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(b.nodes())))
}

// refresh reports whether the addresses changed. While any source fails there are none, so no status gets a partial list.
func (b *addressBook) refresh(ctx context.Context, nodes []string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, reconciler.DefaultTimeout)
	defer cancel()
	found, err := b.find(ctx, nodes)
	found = slices.CompactFunc(sortAddresses(found), func(a, b address) bool { return compareAddresses(a, b) == 0 })

	b.mu.Lock()
	defer b.mu.Unlock()
	differ := !equality.Semantic.DeepEqual(found, b.addresses)
	b.addresses = found
	return differ, err
}

func (b *addressBook) find(ctx context.Context, nodes []string) ([]address, error) {
	found := parseAddresses(b.flags.Addresses...)
	for _, name := range nodes {
		node, err := b.client.Nodes().Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("reading a proxy's node, for want of --publish-service or --publish-status-address: %w", err)
		}
		found = append(found, nodeAddresses(node, b.flags.NodeInternalIP)...)
	}
	if b.fromNodes() && len(found) == 0 {
		return nil, errors.New("no ready proxy is on a node with an address; outside a pod, give --publish-status-address or --publish-service")
	}

	for _, name := range b.services {
		service, err := b.client.Services(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
		if err != nil {
			return nil, fmt.Errorf("reading the published Service %s: %w", name, err)
		}
		addresses := serviceAddresses(service)
		if len(addresses) == 0 && name == b.flags.Service {
			return nil, fmt.Errorf("the published Service %s has no address yet", name)
		}
		found = append(found, addresses...)
	}
	return found, nil
}

func serviceAddresses(service *corev1.Service) []address {
	switch spec := service.Spec; {
	case spec.Type == corev1.ServiceTypeExternalName:
		// A final dot is allowed in the Service, but not in a status.
		return parseAddresses(strings.TrimSuffix(spec.ExternalName, "."))
	case spec.Type == corev1.ServiceTypeLoadBalancer:
		var found []address
		for _, balancer := range service.Status.LoadBalancer.Ingress {
			found = append(found, address{IP: balancer.IP, Hostname: balancer.Hostname})
		}
		for _, ip := range spec.ExternalIPs {
			if !slices.ContainsFunc(found, func(a address) bool { return a.IP == ip }) {
				found = append(found, address{IP: ip})
			}
		}
		return found
	case spec.Type == corev1.ServiceTypeNodePort && len(spec.ExternalIPs) > 0:
		return parseAddresses(spec.ExternalIPs...)
	case spec.ClusterIP == "" || spec.ClusterIP == corev1.ClusterIPNone:
		return nil
	default:
		return parseAddresses(spec.ClusterIP)
	}
}

// nodeAddresses returns the external addresses, or the internal ones if there are none or they are asked for.
func nodeAddresses(node *corev1.Node, internal bool) []address {
	byType := map[corev1.NodeAddressType][]string{}
	for _, a := range node.Status.Addresses {
		byType[a.Type] = append(byType[a.Type], a.Address)
	}
	if internal || len(byType[corev1.NodeExternalIP]) == 0 {
		return parseAddresses(byType[corev1.NodeInternalIP]...)
	}
	return parseAddresses(byType[corev1.NodeExternalIP]...)
}

func parseAddresses(texts ...string) []address {
	var addresses []address
	for _, text := range texts {
		if ip, err := netip.ParseAddr(text); err == nil {
			addresses = append(addresses, address{IP: ip.String()})
		} else {
			addresses = append(addresses, address{Hostname: text})
		}
	}
	return addresses
}

func sortAddresses(addresses []address) []address {
	slices.SortFunc(addresses, compareAddresses)
	return addresses
}

func compareAddresses(a, b address) int {
	return cmp.Or(cmp.Compare(a.Hostname, b.Hostname), cmp.Compare(a.IP, b.IP))
}
