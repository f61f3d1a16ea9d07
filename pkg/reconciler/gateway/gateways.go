package gateway

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/controller"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/translate"
	gatewayapi "lintel.dev/lintel/pkg/internal/translate/gateway"
)

const (
	// Gateways, ListenerSets and their listeners all use these words.
	programmed = string(gatewayv1.GatewayConditionProgrammed)
	pending    = string(gatewayv1.GatewayReasonPending)

	// reconnectGrace is how long an object stays programmed with no proxy in sight, as after a controller's restart.
	reconnectGrace = 30 * time.Second
	maxAddresses   = 16
)

// obstacle is why something that translation would call programmed is not. The zero value is none.
type obstacle struct{ reason, message string }

func (o obstacle) applyTo(conditions []metav1.Condition) []metav1.Condition {
	if o == (obstacle{}) {
		return conditions
	}
	return denied(conditions, programmed, o.reason, o.message)
}

func (w *writer) markClass(_ context.Context, class *gatewayv1.GatewayClass, outcome live.Outcome) error {
	if wanted, ours := outcome.Status.(*gatewayv1.GatewayClassStatus); ours && !outcome.Pending {
		class.Status.SupportedFeatures = wanted.SupportedFeatures
		class.Status.Conditions = mergeConditions(class.Status.Conditions, wanted.Conditions, class.Generation)
	}
	return nil
}

func (w *writer) markGateway(ctx context.Context, gateway *gatewayv1.Gateway, outcome live.Outcome) error {
	name := types.NamespacedName{Namespace: gateway.Namespace, Name: gateway.Name}
	wanted, ours := outcome.Status.(*gatewayapi.Status)
	if !ours {
		// A class that is missing may only be late, or deleted by mistake. That must not cost a Gateway its address.
		if class, _ := w.translation.Memory.Get(translate.Key{Kind: translate.GatewayClass, Name: string(gateway.Spec.GatewayClassName)}); class == nil {
			return nil
		}
		return w.removeProxies(ctx, name)
	}
	if outcome.Pending {
		return nil
	}
	addresses, inTheWay, err := w.provide(ctx, gateway, wanted)
	if outcome.Underway {
		return err
	}
	unserved, again := w.unserved(keyOf(translate.Gateway, name), gateway.Status.Conditions, gateway.Generation, outcome)
	if inTheWay == (obstacle{}) {
		inTheWay = unserved
	}

	status := &gateway.Status
	status.Addresses = addresses[:min(len(addresses), maxAddresses)]
	status.AttachedListenerSets = wanted.AttachedListenerSets
	status.Conditions = mergeConditions(status.Conditions, inTheWay.applyTo(wanted.Conditions), gateway.Generation)
	status.Listeners = mergeListeners(status.Listeners, wanted.Listeners, unserved, gateway.Generation)
	if err != nil {
		return err
	}
	return again
}

// provide gives a Gateway its proxies, and returns their addresses. Those of an invalid Gateway stay as they are.
func (w *writer) provide(ctx context.Context, gateway *gatewayv1.Gateway, wanted *gatewayapi.Status) ([]gatewayv1.GatewayStatusAddress, obstacle, error) {
	var (
		addresses []gatewayv1.GatewayStatusAddress
		err       error
	)
	switch {
	case wanted.Group == "" && meta.IsStatusConditionTrue(wanted.Conditions, string(gatewayv1.GatewayConditionAccepted)):
		addresses = w.addressesOfIngressProxies()
		if len(addresses) == 0 {
			addresses = gateway.Status.Addresses // As for an Ingress, they are never cleared.
		}
		err = w.removeProxies(ctx, types.NamespacedName{Namespace: gateway.Namespace, Name: gateway.Name})
	case wanted.Plan == nil || w.provisioner == nil:
		addresses = gateway.Status.Addresses
	default:
		result, err := w.provisioner.Reconcile(ctx, wanted.Plan)
		if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
			// Its cache is behind, which is nothing to report.
			result.Addresses = gateway.Status.Addresses
		} else if err != nil {
			return gateway.Status.Addresses, obstacle{string(gatewayv1.GatewayReasonNoResources), err.Error()}, err
		}
		if result.Unusable != "" {
			return result.Addresses, obstacle{string(gatewayv1.GatewayReasonAddressNotUsable), result.Unusable}, nil
		}
		return result.Addresses, unassigned(result.Addresses), err
	}
	return addresses, unassigned(addresses), err
}

func unassigned(addresses []gatewayv1.GatewayStatusAddress) obstacle {
	if len(addresses) > 0 {
		return obstacle{}
	}
	return obstacle{string(gatewayv1.GatewayReasonAddressNotAssigned), "the proxies have no address yet"}
}

func (w *writer) removeProxies(ctx context.Context, gateway types.NamespacedName) error {
	if w.provisioner == nil {
		return nil
	}
	return w.provisioner.Remove(ctx, gateway)
}

func (w *writer) addressesOfIngressProxies() []gatewayv1.GatewayStatusAddress {
	var addresses []gatewayv1.GatewayStatusAddress
	for _, address := range w.sharedAddresses() {
		if address.IP != "" {
			addresses = append(addresses, gatewayv1.GatewayStatusAddress{Type: new(gatewayv1.IPAddressType), Value: address.IP})
		}
		if address.Hostname != "" {
			addresses = append(addresses, gatewayv1.GatewayStatusAddress{Type: new(gatewayv1.HostnameAddressType), Value: address.Hostname})
		}
	}
	return addresses
}

// unserved says why the proxies do not serve an object. During the grace it says nothing, and asks to be called again.
func (w *writer) unserved(key translate.Key, current []metav1.Condition, generation int64, outcome live.Outcome) (obstacle, error) {
	was := meta.FindStatusCondition(current, programmed)
	if outcome.State == live.Waiting && was != nil && was.Status == metav1.ConditionTrue && was.ObservedGeneration == generation {
		since, _ := w.unservedSince.LoadOrStore(key, w.now())
		if left := reconnectGrace - w.now().Sub(since.(time.Time)); left > 0 {
			return obstacle{}, controller.NewRequeueAfter(left)
		}
	} else {
		w.unservedSince.Delete(key)
	}

	switch outcome.State {
	case live.Waiting:
		return obstacle{pending, "no ready proxy serves it yet"}, nil
	case live.Rejected:
		return obstacle{string(gatewayv1.GatewayReasonInvalid), outcome.Rejections[0]}, nil
	default:
		return obstacle{}, nil
	}
}

func (w *writer) markListenerSet(_ context.Context, set *gatewayv1.ListenerSet, outcome live.Outcome) error {
	wanted, ours := outcome.Status.(*gatewayapi.ListenerSetStatus)
	if !ours || outcome.Underway {
		return nil
	}
	key := translate.Key{Kind: translate.ListenerSet, Namespace: set.Namespace, Name: set.Name}
	unserved, again := w.unserved(key, set.Status.Conditions, set.Generation, outcome)
	set.Status.Conditions = mergeConditions(set.Status.Conditions, unserved.applyTo(wanted.Conditions), set.Generation)
	set.Status.Listeners = mergeListeners(set.Status.Listeners, wanted.Listeners, unserved, set.Generation)
	return again
}

func mergeListeners[L gatewayv1.ListenerStatus | gatewayv1.ListenerEntryStatus](current, wanted []L, unserved obstacle, generation int64) []L {
	var merged []L
	for _, entry := range wanted {
		listener := gatewayv1.ListenerStatus(entry)
		var before []metav1.Condition
		if i := slices.IndexFunc(current, func(c L) bool { return gatewayv1.ListenerStatus(c).Name == listener.Name }); i >= 0 {
			before = gatewayv1.ListenerStatus(current[i]).Conditions
		}
		listener.Conditions = mergeConditions(before, unserved.applyTo(listener.Conditions), generation)
		merged = append(merged, L(listener))
	}
	return merged
}
