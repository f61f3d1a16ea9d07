package gateway

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/record"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/logging"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewaytyped "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned/typed/apis/v1"

	edgev1alpha1 "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	edgeclient "lintel.dev/lintel/pkg/client/edge/injection/client"
	routepolicyinformer "lintel.dev/lintel/pkg/client/edge/injection/informers/edge/v1alpha1/routepolicy"
	routepolicyreconciler "lintel.dev/lintel/pkg/client/edge/injection/reconciler/edge/v1alpha1/routepolicy"
	gatewayclient "lintel.dev/lintel/pkg/client/gatewayapi/client"
	backendtlspolicyinformer "lintel.dev/lintel/pkg/client/gatewayapi/informers/apis/v1/backendtlspolicy"
	gatewayinformer "lintel.dev/lintel/pkg/client/gatewayapi/informers/apis/v1/gateway"
	gatewayclassinformer "lintel.dev/lintel/pkg/client/gatewayapi/informers/apis/v1/gatewayclass"
	grpcrouteinformer "lintel.dev/lintel/pkg/client/gatewayapi/informers/apis/v1/grpcroute"
	httprouteinformer "lintel.dev/lintel/pkg/client/gatewayapi/informers/apis/v1/httproute"
	listenersetinformer "lintel.dev/lintel/pkg/client/gatewayapi/informers/apis/v1/listenerset"
	referencegrantinformer "lintel.dev/lintel/pkg/client/gatewayapi/informers/apis/v1/referencegrant"
	tcprouteinformer "lintel.dev/lintel/pkg/client/gatewayapi/informers/apis/v1/tcproute"
	tlsrouteinformer "lintel.dev/lintel/pkg/client/gatewayapi/informers/apis/v1/tlsroute"
	udprouteinformer "lintel.dev/lintel/pkg/client/gatewayapi/informers/apis/v1/udproute"
	backendtlspolicyreconciler "lintel.dev/lintel/pkg/client/gatewayapi/reconciler/apis/v1/backendtlspolicy"
	gatewayreconciler "lintel.dev/lintel/pkg/client/gatewayapi/reconciler/apis/v1/gateway"
	gatewayclassreconciler "lintel.dev/lintel/pkg/client/gatewayapi/reconciler/apis/v1/gatewayclass"
	grpcroutereconciler "lintel.dev/lintel/pkg/client/gatewayapi/reconciler/apis/v1/grpcroute"
	httproutereconciler "lintel.dev/lintel/pkg/client/gatewayapi/reconciler/apis/v1/httproute"
	listenersetreconciler "lintel.dev/lintel/pkg/client/gatewayapi/reconciler/apis/v1/listenerset"
	tcproutereconciler "lintel.dev/lintel/pkg/client/gatewayapi/reconciler/apis/v1/tcproute"
	tlsroutereconciler "lintel.dev/lintel/pkg/client/gatewayapi/reconciler/apis/v1/tlsroute"
	udproutereconciler "lintel.dev/lintel/pkg/client/gatewayapi/reconciler/apis/v1/udproute"
	"lintel.dev/lintel/pkg/internal/translate"
)

var (
	gatewayVersion = schema.GroupVersion(gatewayv1.GroupVersion)
	edgeVersion    = edgev1alpha1.SchemeGroupVersion

	// ownStatus is needed because a generated reconciler answers a conflict by overwriting the whole status, others' entries too.
	ownStatus = controller.Options{SkipStatusUpdates: true}
	// noEvents drops a generated reconciler's own events. The Ingress controller records those of every translated object.
	noEvents = &record.FakeRecorder{}
)

// kind is one that has a CRD.
type kind struct {
	name   string
	inject injection.InformerInjector
	// reconciler is nil for a kind with no status.
	reconciler func(context.Context, *writer) controller.Reconciler
}

// allKinds has policies and grants first, so that they start no later than the routes that they are for.
var allKinds = []kind{
	{translate.RoutePolicy, routepolicyinformer.WithInformer, func(ctx context.Context, w *writer) controller.Reconciler {
		client := edgeclient.Get(ctx)
		r := newKindReconciler(w, translate.RoutePolicy, client.EdgeV1alpha1().RoutePolicies, w.markRoutePolicy)
		return routepolicyreconciler.NewReconciler(ctx, logging.FromContext(ctx), client, routepolicyinformer.Get(ctx).Lister(), noEvents, r, ownStatus)
	}},
	{translate.BackendTLSPolicy, backendtlspolicyinformer.WithInformer, func(ctx context.Context, w *writer) controller.Reconciler {
		client := gatewayclient.Get(ctx)
		r := newKindReconciler(w, translate.BackendTLSPolicy, client.GatewayV1().BackendTLSPolicies, w.markBackendTLSPolicy)
		return backendtlspolicyreconciler.NewReconciler(ctx, logging.FromContext(ctx), client, backendtlspolicyinformer.Get(ctx).Lister(), noEvents, r, ownStatus)
	}},
	{translate.ReferenceGrant, referencegrantinformer.WithInformer, nil},
	{translate.GatewayClass, gatewayclassinformer.WithInformer, func(ctx context.Context, w *writer) controller.Reconciler {
		client := gatewayclient.Get(ctx)
		r := newKindReconciler(w, translate.GatewayClass, func(string) gatewaytyped.GatewayClassInterface { return client.GatewayV1().GatewayClasses() }, w.markClass)
		return gatewayclassreconciler.NewReconciler(ctx, logging.FromContext(ctx), client, gatewayclassinformer.Get(ctx).Lister(), noEvents, r, ownStatus)
	}},
	{translate.Gateway, gatewayinformer.WithInformer, func(ctx context.Context, w *writer) controller.Reconciler {
		client := gatewayclient.Get(ctx)
		r := newKindReconciler(w, translate.Gateway, client.GatewayV1().Gateways, w.markGateway)
		return gatewayreconciler.NewReconciler(ctx, logging.FromContext(ctx), client, gatewayinformer.Get(ctx).Lister(), noEvents, r, ownStatus)
	}},
	{translate.ListenerSet, listenersetinformer.WithInformer, func(ctx context.Context, w *writer) controller.Reconciler {
		client := gatewayclient.Get(ctx)
		r := newKindReconciler(w, translate.ListenerSet, client.GatewayV1().ListenerSets, w.markListenerSet)
		return listenersetreconciler.NewReconciler(ctx, logging.FromContext(ctx), client, listenersetinformer.Get(ctx).Lister(), noEvents, r, ownStatus)
	}},
	{translate.HTTPRoute, httprouteinformer.WithInformer, func(ctx context.Context, w *writer) controller.Reconciler {
		client := gatewayclient.Get(ctx)
		r := newKindReconciler(w, translate.HTTPRoute, client.GatewayV1().HTTPRoutes, markRoute(w, func(r *gatewayv1.HTTPRoute) *gatewayv1.RouteStatus { return &r.Status.RouteStatus }))
		return httproutereconciler.NewReconciler(ctx, logging.FromContext(ctx), client, httprouteinformer.Get(ctx).Lister(), noEvents, r, ownStatus)
	}},
	{translate.GRPCRoute, grpcrouteinformer.WithInformer, func(ctx context.Context, w *writer) controller.Reconciler {
		client := gatewayclient.Get(ctx)
		r := newKindReconciler(w, translate.GRPCRoute, client.GatewayV1().GRPCRoutes, markRoute(w, func(r *gatewayv1.GRPCRoute) *gatewayv1.RouteStatus { return &r.Status.RouteStatus }))
		return grpcroutereconciler.NewReconciler(ctx, logging.FromContext(ctx), client, grpcrouteinformer.Get(ctx).Lister(), noEvents, r, ownStatus)
	}},
	{translate.TLSRoute, tlsrouteinformer.WithInformer, func(ctx context.Context, w *writer) controller.Reconciler {
		client := gatewayclient.Get(ctx)
		r := newKindReconciler(w, translate.TLSRoute, client.GatewayV1().TLSRoutes, markRoute(w, func(r *gatewayv1.TLSRoute) *gatewayv1.RouteStatus { return &r.Status.RouteStatus }))
		return tlsroutereconciler.NewReconciler(ctx, logging.FromContext(ctx), client, tlsrouteinformer.Get(ctx).Lister(), noEvents, r, ownStatus)
	}},
	{translate.TCPRoute, tcprouteinformer.WithInformer, func(ctx context.Context, w *writer) controller.Reconciler {
		client := gatewayclient.Get(ctx)
		r := newKindReconciler(w, translate.TCPRoute, client.GatewayV1().TCPRoutes, markRoute(w, func(r *gatewayv1.TCPRoute) *gatewayv1.RouteStatus { return &r.Status.RouteStatus }))
		return tcproutereconciler.NewReconciler(ctx, logging.FromContext(ctx), client, tcprouteinformer.Get(ctx).Lister(), noEvents, r, ownStatus)
	}},
	{translate.UDPRoute, udprouteinformer.WithInformer, func(ctx context.Context, w *writer) controller.Reconciler {
		client := gatewayclient.Get(ctx)
		r := newKindReconciler(w, translate.UDPRoute, client.GatewayV1().UDPRoutes, markRoute(w, func(r *gatewayv1.UDPRoute) *gatewayv1.RouteStatus { return &r.Status.RouteStatus }))
		return udproutereconciler.NewReconciler(ctx, logging.FromContext(ctx), client, udprouteinformer.Get(ctx).Lister(), noEvents, r, ownStatus)
	}},
}
