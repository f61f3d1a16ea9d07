// The controller translates Ingresses and Gateway API objects, streams the result to the proxies, and writes status.
package main

import (
	"lintel.dev/lintel/pkg/reconciler/gateway"
	"lintel.dev/lintel/pkg/reconciler/gateway/provisioner"
	"lintel.dev/lintel/pkg/reconciler/ingress"
	"lintel.dev/lintel/pkg/reconciler/meshpolicy"
	"lintel.dev/lintel/pkg/reconciler/stream"
	"lintel.dev/lintel/pkg/sharedmain"
)

func main() {
	sharedmain.With(&ingress.Options{}, &stream.Options{}, &provisioner.Options{}).Main("controller",
		ingress.NewController,
		gateway.NewController,
		stream.NewController,
		meshpolicy.NewController,
	)
}
