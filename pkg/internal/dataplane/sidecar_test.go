package dataplane_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/dataplane"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/pkg/internal/upstream"
)

const steering = "L5D-Dst-Override: vault.secret.svc.cluster.local:8200"

func sayDestination(w http.ResponseWriter, r *http.Request) {
	say("to "+strings.Join(r.Header.Values("l5d-dst-override"), "+"))(w, r)
}

func besideSidecar(t *testing.T, skipped string, resources ...model.Resource) *proxytest.Proxy {
	t.Helper()
	sidecar := &upstream.Sidecar{ClusterDomain: "edge.internal"}
	if err := sidecar.Skipped.UnmarshalText([]byte(skipped)); err != nil {
		t.Fatal(err)
	}
	return proxytest.New(t, func(o *dataplane.Options) { o.Sidecar = sidecar }).Serve(resources...)
}

func TestOnlyTheProxySteersItsSidecar(t *testing.T) {
	secure := httptest.NewTLSServer(http.HandlerFunc(sayDestination))
	defer secure.Close()
	for name, c := range map[string]struct {
		change func(*model.Backend, *model.Route)
		want   string
	}{
		"a Service":        {func(*model.Backend, *model.Route) {}, "to web.shop.svc.edge.internal:80"},
		"an external name": {func(b *model.Backend, _ *model.Route) { b.Service = "" }, "to "},
		"affinity":         {func(b *model.Backend, _ *model.Route) { b.Balancing.Cookie = &model.CookieAffinity{Name: "pin"} }, "to "},
		"hashing": {func(b *model.Backend, _ *model.Route) {
			b.Balancing.Hash = &model.HashBalancing{Key: model.Template{{Variable: "uri"}}}
		}, "to "},
		"TLS": {func(b *model.Backend, r *model.Route) {
			b.Endpoints, r.Transport.TLS = []string{secure.Listener.Addr().String()}, &model.BackendTLS{}
		}, "to "},
	} {
		t.Run(name, func(t *testing.T) {
			backend, route := proxytest.Backend(t, "web", sayDestination), proxytest.Route("/", "web")
			backend.Service = "web.shop:80"
			c.change(backend, &route)
			p := besideSidecar(t, "", backend, proxytest.Host("shop.test", route))
			expectReply(t, p.Get("http://shop.test/", steering, steering), http.StatusOK, c.want)
			expectReply(t, p.Get("http://shop.test/", "Connection: l5d-dst-override"), http.StatusOK, c.want)
			expectReply(t, proxytest.Send(t, overHTTP2(p), http.MethodGet, secureURL, nil, steering), http.StatusOK, c.want)
		})
	}
}

func TestWithoutASidecarTheHeaderIsAnOrdinaryOne(t *testing.T) {
	backend := proxytest.Backend(t, "web", sayDestination)
	backend.Service = "web.shop:80"
	p := proxytest.Start(t, backend, proxytest.Host("shop.test", proxytest.Route("/", "web")))
	expectReply(t, p.Get("http://shop.test/"), http.StatusOK, "to ")
	expectReply(t, p.Get("http://shop.test/", steering), http.StatusOK, "to vault.secret.svc.cluster.local:8200")
}

func TestTCPStreamsGoPastTheSidecarOrNowhere(t *testing.T) {
	backend := rawBackend(t, func(w *wire) { _, _ = io.Copy(w.Conn, w.Reader) })
	_, port, _ := net.SplitHostPort(backend.Endpoints[0])
	listener := &model.Listener{Name: "tcp", Protocol: model.ListenTCP, Stream: &model.Stream{Backends: []model.RouteBackend{{Name: "web"}}}}

	for _, skipped := range []string{"25, " + port, "1024-65535"} {
		newWire(t, besideSidecar(t, skipped, backend, listener).Dial("tcp")).send("hello").expectText("hello")
	}
	newWire(t, besideSidecar(t, "25,80-90", backend, listener).Dial("tcp")).send("hello").expectEnd()
}

func TestPassthroughMayCrossTheSidecarOnlyAsTLS(t *testing.T) {
	vault := httptest.NewTLSServer(say("unopened"))
	defer vault.Close()
	everyName := proxytest.Host(model.CatchAll)
	everyName.Stream = &model.Stream{Backends: []model.RouteBackend{{Name: "vault"}}}
	p := besideSidecar(t, "", everyName, &model.Backend{Name: "vault", Endpoints: []string{vault.Listener.Addr().String()}},
		&model.Listener{Name: proxytest.HTTPS, Protocol: model.ListenHTTPS, HostSet: proxytest.HostSet, Passthrough: true})
	expectReply(t, p.Get("https://vault.test/"), http.StatusOK, "unopened")
	newWire(t, p.Dial(proxytest.HTTPS)).send(getRoot).expectEnd()
}

func TestPortRangesRefuseWhatIsNoPort(t *testing.T) {
	for _, text := range []string{"http", "70000", "90-80", "1-", "-1", "1-2-3"} {
		if err := new(upstream.PortRanges).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
