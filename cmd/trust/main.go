// The trust controller keeps a Linkerd mesh installed, injected and its certificates rotated.
package main

import (
	"knative.dev/pkg/webhook/certificates"

	"lintel.dev/lintel/pkg/reconciler/mesh"
	"lintel.dev/lintel/pkg/reconciler/workloadinjection"
	"lintel.dev/lintel/pkg/sharedmain"
	"lintel.dev/lintel/pkg/trust"
)

func main() {
	sharedmain.With(trust.Options()...).Main("trust",
		certificates.NewController,
		trust.NewDefaultingController,
		trust.NewValidationController,
		mesh.NewController,
		workloadinjection.NewController,
	)
}
