package rotation

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
)

var seeds = flag.Uint64("seeds", 24, "How many seeds each property is tried with.")

const disturbances = 1000

func eachSeed(t *testing.T, run func(*simulation)) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := newSimulation(t, seed, seed%2 == 0)
			s.deaf = seed%3 == 0
			if seed%4 < 2 {
				s.mesh.Spec.Rotation.Leaves = v1alpha1.LeavesRestart
			}
			run(s)
		})
	}
}

func TestEveryLiveCertificateIsTrustedByEveryLivePod(t *testing.T) {
	var disturbed uint64
	eachSeed(t, func(s *simulation) {
		s.request()
		for range disturbances {
			s.disturb(12 * time.Hour)
			if err := s.violation(); err != nil {
				s.t.Fatal(err)
			}
		}
		if slices.Contains(s.events, "LeavesRenewed") {
			disturbed++
		}
		s.settle()
		s.mustBeWell()
		if slices.Contains(s.events, EventRecovery) || !s.keyring.Current.HasKey() || s.keyring.Current.Certificate() == s.anchors[0] {
			s.t.Errorf("The anchor was not rotated in good order: %v", s.events)
		}
	})
	if disturbed < *seeds/2 {
		t.Errorf("Only %d of %d runs dropped an anchor while they were disturbed", disturbed, *seeds)
	}
}

// With the controller away for weeks, certificates expire in every step.
func TestAMeshComesBackFromAnyExpiry(t *testing.T) {
	var recovered uint64
	eachSeed(t, func(s *simulation) {
		for range disturbances / 2 {
			stage := s.keyring.Stage
			s.disturb(40 * day)
			s.check()
			if stage != v1alpha1.StepRecovering && s.keyring.Stage == v1alpha1.StepRecovering {
				recovered++
				s.mustHaveCutNoCall()
			}
		}
		s.settle()
		s.cooperate()
		s.mustBeWell()
	})
	if recovered < *seeds/2 {
		t.Errorf("Only %d recoveries in %d runs", recovered, *seeds)
	}
}

func (s *simulation) mustHaveCutNoCall() {
	for _, p := range s.pods {
		if p.leafAnchor != nil && s.now.Before(p.leafEnd) && !p.leafAnchor.Equal(s.keyring.Current.Certificate()) {
			s.t.Fatalf("A recovery began while the certificate of %s was good, after %v", p.Key, s.events)
		}
	}
}

func TestTheInvariantBreaksWhereAStepDoesNotWait(t *testing.T) {
	for _, step := range []v1alpha1.RotationStep{v1alpha1.StepDistributing, v1alpha1.StepSwitching, v1alpha1.StepRenewingLeaves} {
		t.Run(string(step), func(t *testing.T) {
			for seed := range uint64(40) {
				s := newSimulation(t, seed, true)
				s.blindIn, s.deaf = step, true
				s.request()
				for range disturbances {
					if s.disturb(12 * time.Hour); s.violation() != nil {
						return
					}
				}
			}
			t.Error("The simulation does not notice")
		})
	}
}
