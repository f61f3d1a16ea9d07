package live

import (
	"context"

	networkingv1 "k8s.io/api/networking/v1"

	"lintel.dev/lintel/pkg/internal/translate"
)

// Shared is what the Ingress controller's constructor leaves for those that come after it.
type Shared struct {
	Options     translate.Options
	Translation *Translation
	// Addresses returns those of the Ingress proxies. A change causes a Resync.
	Addresses func() []networkingv1.IngressLoadBalancerIngress
}

type sharedKey struct{}

// WithShared returns a context with an empty Shared, which constructors can fill as they cannot change the context.
func WithShared(ctx context.Context) context.Context {
	return context.WithValue(ctx, sharedKey{}, &Shared{})
}

// SharedFrom returns the Shared of a context that derives from WithShared.
func SharedFrom(ctx context.Context) *Shared { return ctx.Value(sharedKey{}).(*Shared) }
