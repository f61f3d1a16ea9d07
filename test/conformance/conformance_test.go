// Package conformance pins Gateway API's own conformance suite. It is a module
// apart, which keeps that suite's dependencies out of the product's go.mod.
// test/suites/gateway builds it, and runs it against an installation.
package conformance

import (
	"testing"

	"sigs.k8s.io/gateway-api/conformance"
)

func TestConformance(t *testing.T) { conformance.RunConformance(t) }
