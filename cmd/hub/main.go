// The hub lets sites join, and rolls Bundles out to them.
package main

import (
	"knative.dev/pkg/webhook/certificates"

	"lintel.dev/lintel/pkg/hub"
	"lintel.dev/lintel/pkg/reconciler/bundle"
	"lintel.dev/lintel/pkg/reconciler/enrollment"
	"lintel.dev/lintel/pkg/reconciler/site"
	"lintel.dev/lintel/pkg/sharedmain"
)

func main() {
	sharedmain.With(&hub.Options{}).Main("hub",
		certificates.NewController,
		hub.NewDefaultingController,
		hub.NewValidationController,
		site.NewController,
		enrollment.NewController,
		bundle.NewController,
	)
}
