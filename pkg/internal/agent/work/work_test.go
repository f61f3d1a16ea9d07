package work

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	fleet "lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/apply"
	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/tally"
)

const errorsRose = string(fleet.VerdictErrorsRose)

func both() fleet.AssignmentSpec { return revision(1, route("a", "web"), route("b", "web")) }

func TestTrials(t *testing.T) {
	scenario(t, "a good change soaks, and counts only the changed hosts", func(f *fixture) {
		f.establish(both())
		f.ask(revision(2, route("a", "next"), route("b", "web")))
		f.serve(tally.ByHost{"a.test": {Requests: 50}, "b.test": failing})
		f.expect(fleet.AssignmentSoaking, "", 2)
		f.wait(2 * soak)
		traffic := f.expect(fleet.AssignmentServing, "", 2).Traffic
		if !slices.Equal(traffic.Hosts, []string{"a.test"}) || traffic.Before != (fleet.Counts{Requests: 200}) || traffic.After != (fleet.Counts{Requests: 50}) {
			f.Errorf("Traffic: %+v", traffic)
		}
		f.serve(tally.ByHost{"a.test": failing})
		f.expect(fleet.AssignmentServing, "", 2)
	})
	scenario(t, "a bad change is undone, and not tried again", func(f *fixture) {
		f.establish(both())
		bad := revision(2, route("a", "broken"), route("b", "web"))
		f.ask(bad)
		f.serve(tally.ByHost{"a.test": failing})
		f.expect(fleet.AssignmentFailed, errorsRose, 1)
		f.restart()
		f.ask(bad)
		f.ask(fleet.AssignmentSpec{ID: "undo", Action: fleet.ActionRevert, Undo: bad.ID})
		f.expect(fleet.AssignmentWithdrawn, "", 1)
		f.ask(bad)
		f.expect(fleet.AssignmentFailed, errorsRose, 1)
		f.expectRoutes("web", "web")
	})
	scenario(t, "the errors of one bad change excuse no other", func(f *fixture) {
		f.establish(both())
		for number := range int64(3) {
			f.ask(revision(2+number, route("a", "web")))
			f.expectRoutes("web", "")
			f.serve(tally.ByHost{"b.test": notFound})
			if before := f.expect(fleet.AssignmentFailed, errorsRose, 1).Traffic.Before; before.NotFound > 0 {
				f.Fatalf("The earlier level is %v", before)
			}
			f.expectRoutes("web", "web")
			f.restart()
		}
	})
	scenario(t, "a host that got busy after a failed change has that level", func(f *fixture) {
		f.ask(both())
		f.wait(2 * soak)
		f.ask(revision(2))
		f.serve(tally.ByHost{"b.test": healthy})
		f.ask(revision(3, route("a", "web")))
		f.serve(tally.ByHost{"b.test": notFound})
		f.expect(fleet.AssignmentFailed, errorsRose, 1)
	})
	scenario(t, "a busy host does not hide a quiet one", func(f *fixture) {
		f.establish(both())
		f.ask(revision(2, route("a", "next"), route("b", "broken")))
		f.serve(tally.ByHost{"a.test": {Requests: 1e6}, "b.test": failing})
		f.expect(fleet.AssignmentFailed, errorsRose, 1)
	})
	scenario(t, "errors that were there before do not count", func(f *fixture) {
		f.establish(both())
		f.wait(2 * memory)
		f.serve(tally.ByHost{"a.test": failing})
		f.ask(revision(2, route("a", "next"), route("b", "web")))
		f.serve(tally.ByHost{"a.test": failing})
		f.wait(2 * soak)
		f.expect(fleet.AssignmentServing, "", 2)
	})
	scenario(t, "a change without proof is still judged after its soak", func(f *fixture) {
		f.establish(both())
		f.ask(revision(2, route("a", "broken")))
		f.wait(time.Hour)
		f.restart()
		f.expect(fleet.AssignmentServing, "", 2)
		f.serve(tally.ByHost{"a.test": failing})
		f.expect(fleet.AssignmentFailed, errorsRose, 1)
		f.expectRoutes("web", "web")
	})
	scenario(t, "a change that is overtaken is nothing to go back to", func(f *fixture) {
		f.establish(both())
		f.ask(revision(2, route("a", "unproven"), route("b", "web")))
		f.ask(revision(3, route("a", "unproven"), route("b", "next")))
		f.serve(tally.ByHost{"a.test": failing})
		f.expect(fleet.AssignmentFailed, errorsRose, 1)
		f.expectRoutes("web", "web")
	})
	scenario(t, "a change without proof is judged with the next", func(f *fixture) {
		f.establish(both())
		for number := range int64(2) {
			f.ask(revision(2+number, route("a", "broken"), route("b", "web")))
			f.wait(2 * soak)
		}
		if traffic := f.expect(fleet.AssignmentServing, "", 3).Traffic; traffic == nil || !slices.Equal(traffic.Hosts, []string{"a.test"}) {
			f.Fatalf("The hub would see nothing to prove in %+v", traffic)
		}
		f.serve(tally.ByHost{"a.test": failing})
		f.expect(fleet.AssignmentFailed, errorsRose, 2)
	})
	scenario(t, "errors that one change allowed do not fail the next", func(f *fixture) {
		f.establish(both())
		retiring, lenient := revision(2, route("a", "web")), *check
		retiring.Check, lenient.MaxErrorIncrease = &lenient, 100
		f.ask(retiring)
		f.wait(2 * soak)
		f.ask(revision(3, route("a", "next")))
		f.serve(tally.ByHost{"b.test": notFound})
		f.expect(fleet.AssignmentSoaking, "", 3)
	})
	scenario(t, "a change that is not served in time is undone", func(f *fixture) {
		f.site.Stall(true)
		f.ask(both())
		f.wait(deadline / 2)
		f.expect(fleet.AssignmentApplying, reasonWaiting, 1)
		f.wait(deadline)
		f.expect(fleet.AssignmentFailed, reasonNotServed, 0)
		f.expectRoutes("", "")
	})
	scenario(t, "a restart aborts a soak, and begins it again", func(f *fixture) {
		f.establish(both())
		f.ask(revision(2, route("a", "next")))
		f.wait(soak - 5*time.Second)
		f.site.Stall(true)
		f.restart()
		f.expect(fleet.AssignmentApplying, reasonAborted, 2)
		f.site.Stall(false)
		f.wait(soak / 2)
		f.expect(fleet.AssignmentSoaking, "", 2)
		f.serve(tally.ByHost{"b.test": notFound})
		f.expect(fleet.AssignmentFailed, errorsRose, 1)
	})
}

func TestRequests(t *testing.T) {
	scenario(t, "drift is repaired from the local copy alone", func(f *fixture) {
		f.establish(both())
		f.restart()
		_ = f.site.Delete(f.Context(), f.stored("a"))
		_ = f.site.Forget(f.Context(), bundleName)
		f.put(parse(f.T, route("b", "other")))
		f.wait(time.Minute)
		f.expectRoutes("web", "web")
		if records, _ := f.site.Records(f.Context()); len(records) != 1 || !slices.Contains(f.site.Reasons(), reasonRepaired) {
			f.Errorf("%d local copies, and the events %v", len(records), f.site.Reasons())
		}
	})
	scenario(t, "nothing but Remove empties a site", func(f *fixture) {
		early := metav1.NowMicro()
		f.wait(time.Second)
		f.establish(both())
		f.worker.offer(bundleName, nil)
		f.wait(time.Hour)
		f.expect(fleet.AssignmentServing, "", 1)
		f.ask(fleet.AssignmentSpec{ID: "restored", Action: fleet.ActionRemove, Issued: early})
		f.expect(fleet.AssignmentApplying, reasonStale, 1)
		f.ask(fleet.AssignmentSpec{ID: "later", Action: "Drain"})
		f.expect(fleet.AssignmentApplying, reasonUnknown, 1)
		f.ask(revision(2))
		f.expect(fleet.AssignmentFailed, reasonRefused, 1)
		again := both()
		again.ID = "from a new hub"
		f.ask(again)
		f.ask(fleet.AssignmentSpec{ID: "undo", Action: fleet.ActionRevert, Undo: again.ID})
		f.ask(fleet.AssignmentSpec{ID: "undo again", Action: fleet.ActionRevert, Undo: both().ID})
		f.expectRoutes("web", "web")

		f.ask(fleet.AssignmentSpec{ID: "remove", Action: fleet.ActionRemove})
		f.wait(time.Minute)
		f.expect(fleet.AssignmentWithdrawn, "", 0)
		f.expectRoutes("", "")
		if records, _ := f.site.Records(f.Context()); len(records) > 0 {
			f.Error("The local copy is still there")
		}
		f.worker.offer(bundleName, nil)
		if f.wait(time.Second); f.worker.answer(bundleName) != nil {
			f.Error("The Bundle is not forgotten")
		}
	})
	scenario(t, "Revert undoes a change that has passed", func(f *fixture) {
		f.establish(both())
		f.establish(revision(2, route("a", "next")))
		f.ask(fleet.AssignmentSpec{ID: "undo", Action: fleet.ActionRevert, Undo: "id-2"})
		f.expect(fleet.AssignmentWithdrawn, "", 1)
		f.expectRoutes("web", "web")
	})
	scenario(t, "a way back to a revision that failed here leads to the one before", func(f *fixture) {
		f.establish(both())
		bad := revision(2, route("a", "broken"))
		f.ask(bad)
		f.serve(tally.ByHost{"a.test": failing})
		f.establish(revision(3, route("a", "next")))
		bad.Check = nil
		f.ask(bad)
		f.expect(fleet.AssignmentFailed, errorsRose, 1)
		f.expectRoutes("web", "web")
	})
	scenario(t, "a request without a check is not judged", func(f *fixture) {
		request := both()
		request.Check = nil
		f.ask(request)
		f.serve(tally.ByHost{"a.test": failing})
		f.expect(fleet.AssignmentServing, "", 1)
	})
	scenario(t, "one object that may not be had refuses them all", func(f *fixture) {
		f.establish(both())
		f.put(parse(f.T, route("theirs", "web")))
		var noise strings.Builder
		for noise.Len() < 2*maxRecordBytes {
			noise.WriteString(rand.Text())
		}
		for i, test := range []struct{ manifest, want string }{
			{`{"apiVersion":"v1","kind":"Secret","metadata":{"namespace":"shop","name":"key"}}`, "--allow-kinds"},
			{`{"apiVersion":"v1","kind":"Service","metadata":{"namespace":"kube-system","name":"dns"}}`, "--allow-namespaces"},
			{route("theirs", "web"), "exists already"},
			{route("a", "web"), "twice"},
			{`{"data":{"key":"hidden"}}`, "manifests[1]"},
			{route("large", noise.String()), "split the Bundle"},
		} {
			f.ask(revision(int64(2+i), route("a", "next"), test.manifest))
			if message := f.expect(fleet.AssignmentFailed, reasonRefused, 1).Message; !strings.Contains(message, test.want) || strings.Contains(message, "hidden") {
				f.Errorf("The message is %q, want one with %q", message, test.want)
			}
			f.expectRoutes("web", "web")
		}
	})
	scenario(t, "going back restores an object that was handed over", func(f *fixture) {
		theirs := parse(f.T, route("a", "old"))
		theirs.SetAnnotations(map[string]string{apply.OwnerAnnotation: "lintel-bundle-" + bundleName})
		f.put(theirs)
		f.ask(both())
		f.expectRoutes("web", "web")
		f.serve(tally.ByHost{"a.test": failing})
		f.expectRoutes("old", "")
	})
}

// faultySite fails in the ways that it is told to.
type faultySite struct {
	Site
	applyErr, saveErr atomic.Pointer[error]
	silent            atomic.Bool
}

func (f *fixture) faulty() *faultySite {
	site := &faultySite{Site: f.site}
	f.stop()
	f.start(site)
	return site
}

func (s *faultySite) Apply(ctx context.Context, object *unstructured.Unstructured, options metav1.ApplyOptions) (*unstructured.Unstructured, error) {
	if err := s.applyErr.Load(); err != nil && object.GetName() == "c" {
		return nil, *err
	}
	return s.Site.Apply(ctx, object, options)
}

func (s *faultySite) Save(ctx context.Context, bundle string, record []byte) error {
	if err := s.saveErr.Load(); err != nil {
		return *err
	}
	return s.Site.Save(ctx, bundle, record)
}

func (s *faultySite) Observe(ctx context.Context, seen func(*overview.Overview)) error {
	return s.Site.Observe(ctx, func(o *overview.Overview) {
		if !s.silent.Load() {
			seen(o)
		}
	})
}

func TestFaults(t *testing.T) {
	next := revision(2, route("a", "next"), route("c", "web"))
	scenario(t, "an object that the API server refuses undoes the rest", func(f *fixture) {
		f.establish(both())
		f.faulty().applyErr.Store(new(error(apierrors.NewBadRequest("no"))))
		f.ask(next)
		f.expect(fleet.AssignmentFailed, reasonApplyFailed, 1)
		f.expectRoutes("web", "web")
	})
	scenario(t, "an outage is waited out", func(f *fixture) {
		site := f.faulty()
		site.applyErr.Store(new(error(apierrors.NewServiceUnavailable("later"))))
		f.ask(next)
		f.expect(fleet.AssignmentApplying, reasonRetrying, 2)
		site.applyErr.Store(nil)
		f.wait(2 * busyPeriod)
		f.expect(fleet.AssignmentSoaking, "", 2)
	})
	scenario(t, "a copy that cannot be written bars a change, and not the way back", func(f *fixture) {
		f.establish(both())
		site, full := f.faulty(), errors.New("full")
		site.saveErr.Store(&full)
		f.ask(next)
		f.expect(fleet.AssignmentApplying, reasonRetrying, 1)
		f.expectRoutes("web", "web")
		site.saveErr.Store(nil)
		f.wait(2 * busyPeriod)
		f.expectRoutes("next", "")
		site.saveErr.Store(&full)
		f.serve(tally.ByHost{"a.test": failing})
		f.expectRoutes("web", "web")
	})
	scenario(t, "a soak without counts is no success", func(f *fixture) {
		f.establish(both())
		site := f.faulty()
		f.ask(next)
		site.silent.Store(true)
		f.wait(soak + deadline + busyPeriod)
		f.expect(fleet.AssignmentFailed, reasonNoCounts, 1)
	})
}

func pack(plain string) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(plain))
	_ = writer.Close()
	return packed.Bytes()
}

func TestStoredFormats(t *testing.T) {
	scenario(t, "the first format opens", func(f *fixture) {
		_ = f.site.Save(f.Context(), bundleName, pack(fmt.Sprintf(`{"version":1,"issued":"1999-01-01T00:00:00Z","later":true,
			"status":{"id":"x","phase":"Serving"},"current":{"id":"x","revision":7,"objects":[%s]},
			"inventory":[{"group":"networking.k8s.io","kind":"Ingress","namespace":"shop","name":"a"}]}`, route("a", "web"))))
		f.restart()
		f.expect(fleet.AssignmentServing, "", 7)
		f.expectRoutes("web", "")
	})
	for name, stored := range map[string][]byte{"later": pack(`{"version":2,"current":7}`), "damaged": []byte("?")} {
		scenario(t, "a "+name+" copy is left alone", func(f *fixture) {
			f.establish(both())
			_ = f.site.Save(f.Context(), bundleName, stored)
			f.restart()
			f.ask(revision(2, route("a", "next")))
			f.expect(fleet.AssignmentApplying, reasonUnreadable, 0)
			f.expectRoutes("web", "web")
			if records, _ := f.site.Records(f.Context()); !bytes.Equal(records[bundleName], stored) {
				f.Error("It was overwritten")
			}
		})
	}
}
