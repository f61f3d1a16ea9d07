//go:build linux && suite

// Package trust tests the trust controller, installed from config/trust, against
// the stand-in for Linkerd in test/images/linkerd.
package trust

import (
	"testing"

	"lintel.dev/lintel/test/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }
