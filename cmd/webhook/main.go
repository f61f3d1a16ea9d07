// The webhook refuses Ingresses, policies and ConfigMaps that Lintel could not serve. Everything works without it.
package main

import (
	"knative.dev/pkg/webhook/certificates"

	"lintel.dev/lintel/pkg/admission"
	"lintel.dev/lintel/pkg/sharedmain"
)

func main() {
	sharedmain.With(&admission.Options{}).Main("webhook",
		certificates.NewController,
		admission.NewDefaultingController,
		admission.NewValidationController,
	)
}
