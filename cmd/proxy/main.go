// The proxy serves traffic. It takes its configuration from the controllers, and never talks to the API server.
package main

import "lintel.dev/lintel/pkg/proxy"

func main() { proxy.Main() }
