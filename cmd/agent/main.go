// The agent joins its cluster to a hub as a site, and runs the Bundles that the hub assigns to it.
package main

import (
	"lintel.dev/lintel/pkg/agent"
	"lintel.dev/lintel/pkg/sharedmain"
)

func main() {
	sharedmain.With(&agent.Options{}).Main("agent", agent.NewController)
}
