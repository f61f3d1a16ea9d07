package rotation

import (
	"crypto/x509"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/pki"
)

const (
	day          = 24 * time.Hour
	propagation  = 2 * time.Minute
	leafLifetime = day
)

// history is an object as nodes see it: up to the propagation time late.
type history[T any] struct {
	at     []time.Time
	values []T
}

func (h *history[T]) set(now time.Time, value T) {
	h.at, h.values = append(h.at, now), append(h.values, value)
}

func (h *history[T]) asOf(moment time.Time) (value T) {
	for i, at := range h.at {
		if !at.After(moment) {
			value = h.values[i]
		}
	}
	return value
}

// simulatedPod knows what its evidence only hints at.
type simulatedPod struct {
	Pod
	workload    string
	terminating bool
	trusts      pki.Certificates
	// leafAnchor is the anchor of its own certificate, which lasts until leafEnd.
	leafAnchor *x509.Certificate
	leafEnd    time.Time
	// issuer is the one that an identity pod signs with.
	issuer pki.Pair
}

// simulation is a mesh that behaves as Linkerd does, around the real Decide.
type simulation struct {
	t *testing.T
	*rand.Rand
	now  time.Time
	mesh *v1alpha1.Mesh

	keyring Keyring
	bundle  history[pki.Certificates]
	issuer  history[pki.Pair]
	// anchorOf is found by crypto/x509, and not by the code under test.
	anchors  pki.Certificates
	anchorOf map[*x509.Certificate]*x509.Certificate
	updated  time.Time

	pods []*simulatedPod
	made int
	// deaf is an identity service that loads an issuer only as it starts.
	deaf bool
	// blindIn hides every pod from the controller in one step.
	blindIn v1alpha1.RotationStep

	last   Decision
	events []string
}

var workloads = []string{linkerd.Identity, linkerd.Identity, linkerd.Injector, linkerd.Destination, "front", "front", "back", "batch"}

// newSimulation starts from a running mesh, as Linkerd's command line leaves one.
func newSimulation(t *testing.T, seed uint64, keyHeld bool) *simulation {
	s := &simulation{
		t: t, Rand: rand.New(rand.NewPCG(seed, 0)), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		mesh: &v1alpha1.Mesh{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{}}}, anchorOf: map[*x509.Certificate]*x509.Certificate{},
	}
	s.mesh.Spec.Anchor.Lifetime, s.mesh.Spec.Issuer.Lifetime = &metav1.Duration{Duration: 90 * day}, &metav1.Duration{Duration: 30 * day}
	s.mesh.SetDefaults(t.Context())
	anchor := s.makeAnchor()
	s.bundle.set(s.now, anchor.Chain)
	s.issuer.set(s.now, s.makeIssuer(anchor))
	if keyHeld {
		s.keyring.Current = anchor
	}
	s.wait(propagation)
	for _, workload := range workloads {
		s.start(workload)
	}
	return s
}

func (s *simulation) issue(request pki.Request) pki.Pair {
	pair, err := pki.Issue(request, s.now)
	if err != nil {
		s.t.Fatal(err)
	}
	return pair
}

func (s *simulation) makeAnchor() pki.Pair {
	anchor := s.issue(pki.Request{Role: pki.Anchor, Name: "root", Lifetime: s.mesh.Spec.Anchor.Lifetime.Duration})
	s.anchors = append(s.anchors, anchor.Certificate())
	return anchor
}

func (s *simulation) makeIssuer(anchor pki.Pair) pki.Pair {
	issuer := s.issue(pki.Request{Role: pki.Issuer, Name: "identity", Lifetime: s.mesh.Spec.Issuer.Lifetime.Duration, Parent: anchor})
	roots := x509.NewCertPool()
	for _, c := range s.anchors {
		roots.AddCert(c)
	}
	chains, err := issuer.Certificate().Verify(x509.VerifyOptions{Roots: roots, CurrentTime: s.now})
	if err != nil {
		s.t.Fatalf("An issuer was made that does not verify: %v", err)
	}
	s.anchorOf[issuer.Certificate()] = chains[0][1]
	return issuer
}

func (s *simulation) wait(d time.Duration) { s.now = s.now.Add(d) }

func (s *simulation) upTo(d time.Duration) time.Duration { return time.Duration(s.Int64N(int64(d))) }

func (s *simulation) lately() time.Time { return s.now.Add(-s.upTo(propagation)) }

func (s *simulation) request() {
	s.mesh.Annotations[v1alpha1.RotateAnnotation] = s.now.String()
}

func (s *simulation) start(workload string) {
	s.made++
	p := &simulatedPod{workload: workload, Pod: Pod{Key: fmt.Sprint(workload, "-", s.made), Created: s.now.Truncate(time.Second)}}
	if slices.Contains([]string{linkerd.Identity, linkerd.Injector, linkerd.Destination}, workload) {
		p.Component, p.ReadsBundle = workload, true
	} else {
		p.Anchors = s.bundle.asOf(s.lately())
	}
	s.pods = append(s.pods, p)
	s.boot(p)
}

// boot starts the containers of a pod, for the first time or again.
func (s *simulation) boot(p *simulatedPod) {
	if p.trusts, p.leafAnchor, p.issuer = p.Anchors, nil, (pki.Pair{}); p.ReadsBundle {
		p.trusts = s.bundle.asOf(s.lately())
	}
	s.loadIssuer(p)
	s.certify(p)
}

func (s *simulation) loadIssuer(p *simulatedPod) bool {
	issuer := s.issuer.asOf(s.lately())
	fresh := p.Component == linkerd.Identity && issuer.Exists() && issuer.Certificate() != p.issuer.Certificate()
	// A node's view of a Secret may lag, but never goes back.
	if !fresh || !p.trusts.Has(s.anchorOf[issuer.Certificate()]) || p.issuer.Exists() && issuer.Certificate().NotBefore.Before(p.issuer.Certificate().NotBefore) {
		return false
	}
	p.issuer = issuer
	return true
}

func (s *simulation) certify(p *simulatedPod) {
	signers := s.where(func(p *simulatedPod) bool { return p.issuer.Exists() && !pki.Expired(p.issuer.Certificate(), s.now) })
	if len(signers) == 0 {
		return
	}
	issuer := signers[s.IntN(len(signers))].issuer.Certificate()
	p.leafAnchor, p.leafEnd = s.anchorOf[issuer], slices.MinFunc([]time.Time{s.now.Add(leafLifetime), issuer.NotAfter}, time.Time.Compare)
}

func (s *simulation) where(match func(*simulatedPod) bool) []*simulatedPod {
	return slices.DeleteFunc(slices.Clone(s.pods), func(p *simulatedPod) bool { return !match(p) })
}

func (s *simulation) replace(p *simulatedPod) {
	if !p.terminating {
		p.terminating = true
		s.start(p.workload)
	}
}

func (s *simulation) asked() []*simulatedPod {
	return s.where(func(p *simulatedPod) bool {
		return slices.ContainsFunc(s.last.Restart.Pods, func(named Pod) bool { return named.Key == p.Key })
	})
}

// reconcile is a pass of the controller. It crashes after so many writes, before it has stored its status.
func (s *simulation) reconcile(crashAfter int) {
	mesh := s.mesh.DeepCopy()
	for range crashAfter {
		s.wait(s.upTo(time.Second))
		world := World{
			Now: s.now, Mesh: mesh, Keyring: s.keyring, Bundle: s.bundle.asOf(s.now), Issuer: s.issuer.asOf(s.now),
			LeafLifetime: leafLifetime, IssuerUpdated: s.updated,
		}
		for _, p := range s.pods {
			world.Pods = append(world.Pods, p.Pod)
		}
		if s.last = Decide(world); s.last.Status.Rotating() && s.last.Status.Rotation.Step == s.blindIn {
			world.Pods = nil
			s.last = Decide(world)
		}
		if mesh.Status = *s.last.Status; s.last.Write == nil {
			s.storeStatus(mesh.Status)
			return
		}
		s.write(s.last.Write)
	}
}

// storeStatus goes through JSON, which cuts times to seconds.
func (s *simulation) storeStatus(status v1alpha1.MeshStatus) {
	text, err := json.Marshal(status)
	if s.mesh.Status = (v1alpha1.MeshStatus{}); err != nil || json.Unmarshal(text, &s.mesh.Status) != nil {
		s.t.Fatalf("Cannot store %+v", status)
	}
}

func (s *simulation) write(w *Write) {
	s.events = append(s.events, w.Event)
	switch w.Kind {
	case StoreKeyring:
		s.keyring = w.Keyring
	case MakeAnchor:
		s.keyring = w.Keyring.With(s.makeAnchor())
	case PublishBundle:
		s.bundle.set(s.now, w.Bundle)
	case MakeIssuer:
		s.issuer.set(s.now, s.makeIssuer(s.keyring.Current))
	}
}

const noCrash = 10

// disturb lets one thing happen, at random. longest bounds the time that may pass with no controller.
func (s *simulation) disturb(longest time.Duration) {
	p := s.pods[s.IntN(len(s.pods))]
	switch n := s.IntN(100); {
	case n < 20:
		s.reconcile(noCrash)
	case n < 25:
		s.reconcile(1 + s.IntN(2))
	case n < 45:
		if asked := s.asked(); len(asked) > 0 {
			s.replace(asked[s.IntN(len(asked))])
		}
	case n < 48:
		s.replace(p)
	case n < 51:
		s.boot(p)
	case n < 63:
		if leaving := s.where(func(p *simulatedPod) bool { return p.terminating }); len(leaving) > 0 {
			s.pods = s.where(func(p *simulatedPod) bool { return p != leaving[0] })
		}
	case n < 73:
		s.certify(p)
	case n < 82:
		if !s.deaf && s.loadIssuer(p) {
			s.updated = s.now
		}
	case n < 94:
		s.wait(s.upTo(propagation))
	case n < 98:
		s.wait(s.upTo(longest))
	case n < 99:
		s.request()
	case s.IntN(3) == 0:
		s.mesh.Status = v1alpha1.MeshStatus{}
	}
}

// cooperate does all that the controller asks, and what a healthy Linkerd does by itself.
func (s *simulation) cooperate() {
	s.reconcile(noCrash)
	for _, p := range s.asked() {
		s.replace(p)
	}
	s.pods = s.where(func(p *simulatedPod) bool { return !p.terminating })
	if s.wait(propagation); s.mesh.Status.Rotating() && s.mesh.Status.Rotation.Step == v1alpha1.StepRenewingLeaves {
		s.wait(leafLifetime / 4)
	}
	for _, p := range s.pods {
		if !s.deaf && s.loadIssuer(p) {
			s.updated = s.now
		}
	}
	for _, p := range s.pods {
		s.certify(p)
	}
}

// settle cooperates until nothing is left to do.
func (s *simulation) settle() {
	s.t.Helper()
	for range 100 {
		s.cooperate()
		s.check()
		if status := s.mesh.Status; s.last.Fault == nil && !status.Rotating() && status.Issuer.Awaited == nil {
			return
		}
	}
	s.t.Fatalf("No end: fault %v, rotation %+v, after %v", s.last.Fault, s.mesh.Status.Rotation, s.events)
}

// violation is the invariant: every live certificate chains to an anchor that every live pod trusts.
func (s *simulation) violation() error {
	for _, holder := range s.pods {
		if holder.leafAnchor == nil || !s.now.Before(holder.leafEnd) {
			continue
		}
		for _, peer := range s.pods {
			if !peer.trusts.Has(holder.leafAnchor) {
				return fmt.Errorf("%s does not trust %s, at %+v, after %v", peer.Key, holder.Key, s.mesh.Status.Rotation, s.events)
			}
		}
	}
	return nil
}

// check lets only a recovery off, whose point is that the old pods trust nothing that still works.
func (s *simulation) check() {
	s.t.Helper()
	if err := s.violation(); err != nil && s.keyring.Stage != v1alpha1.StepRecovering {
		s.t.Fatal(err)
	}
}

func (s *simulation) mustBeWell() {
	s.t.Helper()
	for _, p := range s.pods {
		if p.leafAnchor == nil || !s.now.Before(p.leafEnd) || len(p.trusts) != 1 || !p.trusts.Has(s.keyring.Current.Certificate()) {
			s.t.Fatalf("%s has a certificate until %v, and trusts %s, at %v after %v", p.Key, p.leafEnd, describe(p.trusts...), s.now, s.events)
		}
	}
}
