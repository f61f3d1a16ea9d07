//go:build linux && suite

// Package faults holds the programs to their promises while clients, backends, the machine and the cluster misbehave.
package faults

import (
	"flag"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"testing"

	"lintel.dev/lintel/test/cluster"
)

var (
	seed = flag.Uint64("seed", 1, "decides the changes, the kills and the garbage")
	soak = flag.Bool("soak", false, "churn for 20 minutes, and spill a whole 5 GB upload to disk")
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

func TestMain(m *testing.M) { cluster.Main(m) }

// random returns one of the seed's independent series.
func random(series uint64) *rand.Rand { return rand.New(rand.NewPCG(*seed, series)) }

var portsTaken atomic.Int32

// newPort is below the ephemeral range, and the sandbox has no other user.
func newPort() string { return strconv.Itoa(20000 + int(portsTaken.Add(1))) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
