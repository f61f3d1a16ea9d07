package work

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	fleet "lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	fleetclient "lintel.dev/lintel/pkg/client/fleet/clientset/versioned"
	"lintel.dev/lintel/pkg/internal/tally"
)

func TestLosingTheHub(t *testing.T) {
	cutOffAfter, next := DefaultOptions().CutOffAfter, revision(2, route("a", "next"))
	bar := func(f *fixture, barred func() bool) { f.barred.Store(&barred) }
	always := func() bool { return true }

	scenario(t, "a change that cuts the site off is undone, also after a restart", func(f *fixture) {
		f.establish(both())
		bar(f, func() bool { return f.stored("b") == nil })
		f.ask(next)
		f.restart()
		f.wait(cutOffAfter - time.Minute)
		f.expectRoutes("next", "")
		f.wait(2 * time.Minute)
		f.expect(fleet.AssignmentFailed, reasonCutOff, 1)
		f.ask(next)
		f.wait(time.Hour)
		f.expectRoutes("web", "web")
	})
	scenario(t, "an outage that begins with a change does not fail it", func(f *fixture) {
		f.establish(both())
		bar(f, always)
		f.ask(next)
		f.wait(cutOffAfter + stepBackFor/2)
		f.expectRoutes("web", "web")
		f.wait(stepBackFor + 2*soak)
		f.expect(fleet.AssignmentServing, "", 2)
		f.expectRoutes("next", "")
	})
	scenario(t, "a short outage, and a later one, change nothing", func(f *fixture) {
		f.establish(both())
		bar(f, always)
		f.ask(next)
		f.wait(soak / 4)
		f.barred.Store(nil)
		f.wait(soak / 4)
		f.expect(fleet.AssignmentSoaking, "", 2)
		bar(f, always)
		f.restart()
		f.wait(time.Hour)
		f.expect(fleet.AssignmentServing, "", 2)
		if slices.Contains(f.site.Reasons(), reasonSteppedBack) {
			f.Errorf("The events are %v", f.site.Reasons())
		}
	})
	scenario(t, "errors do not wait for the hub", func(f *fixture) {
		f.establish(both())
		bar(f, always)
		f.ask(next)
		f.serve(tally.ByHost{"a.test": failing})
		f.expect(fleet.AssignmentFailed, errorsRose, 1)
	})
}

func TestAnOpenConnectionIsNoProof(t *testing.T) {
	for name, http2 := range map[string]bool{"HTTP/1": false, "HTTP/2": true} {
		var barred atomic.Bool
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
		server.EnableHTTP2, server.Config.ErrorLog = http2, log.New(io.Discard, "", 0)
		server.Config.ConnState = func(conn net.Conn, state http.ConnState) {
			if state == http.StateNew && barred.Load() {
				conn.Close()
			}
		}
		server.StartTLS()
		t.Cleanup(server.Close)
		config := &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}
		client := fleetclient.NewForConfigOrDie(config).FleetV1alpha1().RESTClient()
		for _, want := range []bool{true, false, true} {
			if barred.Store(!want); answersAnew(t.Context(), client) != want {
				t.Errorf("%s: with new connections barred: %v, the probe says %v", name, !want, !want)
			}
		}
	}
}
