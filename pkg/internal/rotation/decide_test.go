package rotation

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/pki"
)

var wholeRotation = []string{"RotationStarted", "BundlePublished", "AnchorDistributed", "IssuerSwitched", "LeavesRenewed", "BundlePublished", "RotationFinished"}

func TestWhatEachSituationCosts(t *testing.T) {
	const everyPod, controlPlanePods, identityPods = 8, 4, 2
	recovery := []string{EventRecovery, "BundlePublished", "IssuerSwitched", "Recovered", "RotationFinished"}
	for name, test := range map[string]struct {
		keyLost  bool
		happen   func(*simulation)
		events   []string
		restarts int
	}{
		"nothing": {happen: func(*simulation) {}},
		"a request": {
			happen: (*simulation).request, events: wholeRotation, restarts: 2*everyPod + identityPods,
		},
		"a request, with no wait for the leaves": {
			happen: func(s *simulation) { s.request(); s.mesh.Spec.Rotation.Leaves = v1alpha1.LeavesRestart },
			events: wholeRotation, restarts: 3*everyPod + identityPods,
		},
		"the issuer is due": {
			happen: func(s *simulation) { s.wait(21 * day) }, events: []string{"IssuerRenewed"},
		},
		"the issuer is due, and the service does not load the next": {
			happen: func(s *simulation) { s.wait(21 * day); s.deaf = true }, events: []string{"IssuerRenewed"}, restarts: identityPods,
		},
		"the issuer is due, and the anchor's key is gone": {
			keyLost: true, happen: func(s *simulation) { s.wait(21 * day) }, events: wholeRotation, restarts: 2*everyPod + identityPods,
		},
		"the issuer has expired": {
			happen: func(s *simulation) { s.wait(31 * day) }, events: []string{"IssuerRenewed"},
		},
		"the issuer has expired, and the anchor's key is gone": {
			keyLost: true, happen: func(s *simulation) { s.wait(31 * day) }, events: recovery, restarts: everyPod,
		},
		"the anchor is due": {
			happen: func(s *simulation) { s.wait(61 * day) },
			events: append([]string{"IssuerRenewed"}, wholeRotation...), restarts: 2*everyPod + identityPods,
		},
		"the anchor has expired": {
			happen: func(s *simulation) { s.wait(91 * day) }, events: recovery, restarts: everyPod,
		},
		"the issuer is deleted": {
			happen: func(s *simulation) { s.issuer.set(s.now, pki.Pair{}) }, events: []string{"IssuerCreated"},
		},
		"the bundle is deleted": {
			happen: func(s *simulation) { s.bundle.set(s.now, nil) }, events: []string{"BundlePublished"},
		},
		"the keyring is deleted": {
			happen: func(s *simulation) { s.keyring = Keyring{} }, events: []string{"Adopted"},
		},
		"a user hands over another anchor": {
			happen: func(s *simulation) { s.keyring.Current = s.makeAnchor() },
			events: slices.Delete(slices.Clone(wholeRotation), 2, 3), restarts: 2*everyPod + identityPods,
		},
		"an upgrade puts back the values of long ago": {
			happen: func(s *simulation) {
				old := s.makeAnchor()
				s.bundle.set(s.now, old.Chain)
				s.issuer.set(s.now, s.makeIssuer(old))
			},
			events: slices.Delete(slices.Clone(wholeRotation), 2, 3), restarts: 2 * controlPlanePods,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSimulation(t, 1, !test.keyLost)
			s.settle()
			if s.made != everyPod {
				t.Fatalf("Adoption restarted %d pods", s.made-everyPod)
			}
			s.events = nil
			test.happen(s)
			s.settle()
			s.mustBeWell()
			if diff := cmp.Diff(test.events, s.events); diff != "" {
				t.Errorf("Events (-want, +got):\n%s", diff)
			}
			if got := s.made - everyPod; got != test.restarts {
				t.Errorf("%d pods were restarted; want %d", got, test.restarts)
			}
		})
	}
}

func TestWhatNeedsAPersonIsLeftAlone(t *testing.T) {
	for name, test := range map[string]struct {
		happen func(*simulation)
		reason string
	}{
		"the clock is in the past":   {func(s *simulation) { s.issuer.set(s.now, s.postdatedIssuer()) }, "NotYetValid"},
		"an issuer of nobody's":      {func(s *simulation) { s.issuer.set(s.now, s.makeIssuer(s.makeAnchor())) }, "UnknownIssuer"},
		"every key is deleted":       {func(s *simulation) { s.keyring = Keyring{}; s.issuer.set(s.now, pki.Pair{}) }, "KeysLost"},
		"the only key held, deleted": {func(s *simulation) { s.keyring.Current = pki.Keyless(s.anchors[0]); s.issuer.set(s.now, pki.Pair{}) }, "KeysLost"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSimulation(t, 1, true)
			s.settle()
			test.happen(s)
			s.reconcile(noCrash)
			if s.last.Fault == nil || s.last.Fault.Reason != test.reason || len(s.events)+len(s.last.Restart.Pods) > 0 {
				t.Fatalf("Fault %+v after %v; want %s and no change", s.last.Fault, s.events, test.reason)
			}
			if test.reason == "KeysLost" {
				s.request()
				s.settle()
				s.mustBeWell()
			}
		})
	}
}

func (s *simulation) postdatedIssuer() pki.Pair {
	s.wait(day)
	defer s.wait(-day)
	return s.makeIssuer(s.keyring.Current)
}

func TestAPodThatStaysBlocksTheStepButNotTheIssuer(t *testing.T) {
	s := newSimulation(t, 1, true)
	bare := s.pods[len(s.pods)-1]
	s.request()
	for range 25 {
		s.reconcile(noCrash)
		for _, p := range s.asked() {
			if p != bare {
				s.replace(p)
			}
		}
		s.pods = s.where(func(p *simulatedPod) bool { return !p.terminating })
		s.wait(day)
	}
	rotation, asked := s.mesh.Status.Rotation, s.asked()
	if rotation.Step != v1alpha1.StepDistributing || rotation.PendingPods != 1 || len(asked) != 1 || asked[0] != bare {
		t.Errorf("Rotation %+v asks for %v", rotation, s.last.Restart)
	}
	if !slices.Contains(s.events, "IssuerRenewed") || !s.last.Restart.Deadline.Equal(s.anchors[0].NotAfter) {
		t.Errorf("Events %v, deadline %v", s.events, s.last.Restart.Deadline)
	}
}

func TestTheControlPlaneGoesFirst(t *testing.T) {
	s := newSimulation(t, 1, true)
	s.request()
	s.reconcile(noCrash)
	if len(s.asked()) > 0 {
		t.Error("Restarts began before the bundle could have propagated")
	}
	s.wait(propagation + time.Second)
	s.reconcile(noCrash)
	var components []string
	for _, p := range s.asked() {
		components = append(components, p.Component)
	}
	if want := []string{linkerd.Identity, linkerd.Identity, linkerd.Injector, linkerd.Destination}; !slices.Equal(components, want) {
		t.Errorf("Asked for %q; want %q", components, want)
	}
}

func TestAnchorsOfOthersStayWhileTheyAreValid(t *testing.T) {
	s := newSimulation(t, 1, true)
	other := s.makeAnchor().Certificate()
	expired := s.issue(pki.Request{Role: pki.Anchor, Name: "expired", Lifetime: time.Second}).Certificate()
	s.bundle.set(s.now, pki.Certificates{expired, other, s.anchors[0]})
	s.wait(time.Minute)
	s.request()
	s.settle()
	if got, want := s.bundle.asOf(s.now), (pki.Certificates{other, s.keyring.Current.Certificate()}); !slices.Equal(got, want) {
		t.Errorf("Published %s; want %s", describe(got...), describe(want...))
	}
}

func TestAnAnchorHandedOverReachesTheControlPlaneBeforeItsIssuer(t *testing.T) {
	s := newSimulation(t, 1, true)
	s.pods = s.where(func(p *simulatedPod) bool { return p.ReadsBundle })
	s.settle()
	s.keyring.Current = s.makeAnchor()
	s.settle()
	s.mustBeWell()
}

func TestAMeshSplitByAnUpgradeIsRepairedBeforeTheLeavesAreWaitedOut(t *testing.T) {
	s := newSimulation(t, 1, true)
	s.settle()
	old := s.makeAnchor()
	s.bundle.set(s.now, old.Chain)
	s.issuer.set(s.now, s.makeIssuer(old))
	s.wait(propagation)
	for _, p := range s.where(func(p *simulatedPod) bool { return p.ReadsBundle || p.workload == "batch" }) {
		s.replace(p)
	}
	for range 5 {
		if s.cooperate(); len(s.last.Restart.Pods) > 0 && s.last.Restart.Deadline.IsZero() {
			t.Errorf("%s would wait for a window", s.last.Restart.Goal)
		}
	}
	if err := s.violation(); err != nil || s.mesh.Status.Rotation.Step != v1alpha1.StepRenewingLeaves {
		t.Errorf("At %+v: %v", s.mesh.Status.Rotation, err)
	}
}

func TestARequestWaitsForAnOldIssuerToGo(t *testing.T) {
	s := newSimulation(t, 1, true)
	old := s.issuer.asOf(s.now)
	s.request()
	for s.keyring.Stage != v1alpha1.StepDropping {
		s.cooperate()
	}
	s.issuer.set(s.now, old)
	s.request()
	s.reconcile(noCrash)
	if s.last.Fault != nil || s.keyring.Stage != v1alpha1.StepDistributing || !s.issuer.asOf(s.now).Chain.ChainsTo(s.keyring.Current.Certificate()) {
		t.Errorf("Fault %v at the stage %s, after %v", s.last.Fault, s.keyring.Stage, s.events)
	}
}

func TestARequestIsMetOnceEvenIfTheStatusIsLost(t *testing.T) {
	s := newSimulation(t, 1, true)
	s.request()
	s.settle()
	s.mesh.Status = v1alpha1.MeshStatus{}
	s.settle()
	if diff := cmp.Diff(wholeRotation, s.events); diff != "" {
		t.Errorf("Events (-want, +got):\n%s", diff)
	}
}

func TestARestartOfTheControlPlaneIsDueBeforeWhatItSignsWithExpires(t *testing.T) {
	for name, test := range map[string]struct {
		step v1alpha1.RotationStep
		deaf bool
	}{
		"the old anchor, while switching":  {step: v1alpha1.StepSwitching},
		"the old issuer, while switching":  {step: v1alpha1.StepSwitching, deaf: true},
		"a renewed issuer, while dropping": {step: v1alpha1.StepDropping, deaf: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSimulation(t, 1, true)
			s.deaf = test.deaf
			s.request()
			for s.keyring.Stage != test.step {
				s.cooperate()
			}
			want := s.anchors[0].NotAfter
			if test.deaf {
				want = s.where(func(p *simulatedPod) bool { return p.issuer.Exists() })[0].issuer.Certificate().NotAfter
			}
			// The window stays shut, so no pod is replaced.
			s.wait(21 * day)
			for range 2 {
				s.reconcile(noCrash)
				s.wait(3 * propagation)
				if !test.deaf {
					s.updated = s.now
				}
			}
			s.reconcile(noCrash)
			if got := s.last.Restart; !got.InControlPlane() || !got.Deadline.Equal(want) || !strings.HasPrefix(got.Goal, string(test.step)) {
				t.Errorf("%q, of %d pods, is due at %v; want %v", got.Goal, len(got.Pods), got.Deadline, want)
			}
		})
	}
}

// `linkerd install` makes one certificate, which is both.
func TestAnIssuerThatIsItsOwnAnchorIsRotated(t *testing.T) {
	s := newSimulation(t, 1, false)
	both := s.makeAnchor()
	s.anchorOf[both.Certificate()], s.pods = both.Certificate(), nil
	s.bundle.set(s.now, both.Chain)
	s.issuer.set(s.now, both)
	s.wait(propagation)
	for _, workload := range workloads {
		s.start(workload)
	}
	s.settle()
	s.wait(61 * day)
	s.settle()
	s.mustBeWell()
	if diff := cmp.Diff(append([]string{"Adopted"}, wholeRotation...), s.events); diff != "" {
		t.Errorf("Events (-want, +got):\n%s", diff)
	}
}
