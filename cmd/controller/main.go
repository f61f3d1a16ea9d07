// The controller translates Ingresses, streams the result to the proxies, and writes status.
package main

import (
	"lintel.dev/lintel/pkg/reconciler/ingress"
	"lintel.dev/lintel/pkg/reconciler/stream"
	"lintel.dev/lintel/pkg/sharedmain"
)

func main() {
	sharedmain.With(&ingress.Options{}, &stream.Options{}).Main("controller",
		ingress.NewController,
		stream.NewController,
	)
}
