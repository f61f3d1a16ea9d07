//go:build linux && suite

package install

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
	"lintel.dev/lintel/test/traffic"
)

func (i *installation) testNewIngress(t *testing.T) {
	if err := i.front.Expect(t.Context(), "http://new.test/", http.StatusNotFound); err != nil {
		t.Fatal(err)
	}
	i.publish(t, "new")
	i.awaitEvent(t, "new", "Sync")

	i.MustKubectl(t, inShop, "delete", "ingress/new")
	i.awaitEverywhere(t, "http://new.test/", http.StatusNotFound)
}

func (i *installation) awaitEvent(t *testing.T, ingress string, wanted ...string) {
	t.Helper()
	await.Until(t, "an event on Ingress "+ingress, func() error {
		return contains(i.MustKubectl(t, inShop, "events", "--for=ingress/"+ingress), wanted...)
	})
}

// outcome is what must be the same wherever the proxy runs.
type outcome struct {
	Status               int
	Proto, Location, URI string
	// Forwarded is X-Forwarded-For, -Proto, -Host and -Port, as the backend saw them.
	Forwarded string
	BodyBytes int64
}

func outcomeOf(answer traffic.Answer) outcome {
	var forwarded []string
	for _, name := range []string{"For", "Proto", "Host", "Port"} {
		forwarded = append(forwarded, answer.Seen.Header.Values("X-Forwarded-"+name)...)
	}
	return outcome{
		Status: answer.Status, Proto: answer.Proto, Location: answer.Header.Get("Location"),
		URI: answer.Seen.URI, Forwarded: strings.Join(forwarded, " "), BodyBytes: answer.Seen.BodyBytes,
	}
}

func (i *installation) testSameAsStandalone(t *testing.T) {
	const h1, large = "HTTP/1.1", 8 << 20
	client := i.NewAddress().String()
	passed := func(uri, host string) outcome {
		return outcome{Status: http.StatusOK, Proto: h1, URI: uri, Forwarded: client + " http " + host + " 80"}
	}
	uploaded := passed("/v2/upload", "api.shop.test")
	uploaded.BodyBytes = large
	cases := map[string]struct {
		url    string
		header http.Header
		body   string
		want   outcome
	}{
		"exact path":       {url: "http://paths.shop.test/exact", want: passed("/exact", "paths.shop.test")},
		"below exact path": {url: "http://paths.shop.test/exact/more", want: outcome{Status: http.StatusNotFound, Proto: h1}},
		"prefix":           {url: "http://paths.shop.test/prefix/a?b=c", want: passed("/prefix/a?b=c", "paths.shop.test")},
		"unknown host":     {url: "http://unknown.test/", want: outcome{Status: http.StatusNotFound, Proto: h1}},
		"rewrite":          {url: "http://api.shop.test/api/carts/7?full", want: passed("/v2/carts/7?full", "api.shop.test")},
		"WAF passes":       {url: "http://guarded.shop.test/", want: passed("/", "guarded.shop.test")},
		"WAF denies":       {url: "http://guarded.shop.test/?mode=debug", want: outcome{Status: http.StatusForbidden, Proto: h1}},
		"forged headers": {
			url: plainURL, header: http.Header{"X-Forwarded-For": {"203.0.113.9"}, "X-Forwarded-Proto": {"https"}},
			want: passed("/", "shop.test"),
		},
		"redirect to HTTPS": {
			url:  "http://secure.shop.test/cart",
			want: outcome{Status: http.StatusPermanentRedirect, Proto: h1, Location: "https://secure.shop.test/cart"},
		},
		"TLS": {
			url:  secureURL,
			want: outcome{Status: http.StatusOK, Proto: "HTTP/2.0", URI: "/", Forwarded: client + " https secure.shop.test 443"},
		},
		// It is buffered in a file, for which the pod's read-only root has no place.
		"large body": {url: "http://api.shop.test/api/upload", body: strings.Repeat("x", large), want: uploaded},
	}

	for where, front := range map[string]traffic.Proxy{"installed": i.front, "standalone": i.startStandalone(t)} {
		front.From = net.ParseIP(client)
		for name, c := range cases {
			answer, err := front.Get(t.Context(), c.url, c.header)
			if c.body != "" {
				answer, err = front.Post(t.Context(), c.url, c.body)
			}
			if err != nil {
				t.Errorf("%s, %s: %v", name, where, err)
			} else if diff := cmp.Diff(c.want, outcomeOf(answer)); diff != "" {
				t.Errorf("%s, %s (-want +got):\n%s", name, where, diff)
			}
		}
		front.OpenSocket(t, "ws://shop.test/").Check(t)
		front.OpenSocket(t, "wss://secure.shop.test/").Check(t)
	}
}

// startStandalone runs `lintel serve` on the shop's manifests, in front of the same backends.
func (i *installation) startStandalone(t *testing.T) traffic.Proxy {
	live := filepath.Join(t.TempDir(), "live.yaml")
	objects := i.MustKubectl(t, inShop, "get", "secrets,endpointslices", "--output=yaml") +
		"---\n" + i.MustKubectl(t, inSystem, "get", "configmap/config-ingress", "--output=yaml")
	if err := os.WriteFile(live, []byte(objects), 0o600); err != nil {
		t.Fatal(err)
	}
	address := i.NewAddress().String()
	program.Start(t, exec.Command(program.Build(t, "./cmd/lintel"), "serve", "-f", shopManifests, "-f", live,
		"--configmap="+system+"/config-ingress", "--address="+address, "--http-port=80", "--https-port=443"))
	front := i.at(address)
	await.Until(t, "lintel serve", func() error { return front.Expect(t.Context(), plainURL, http.StatusOK) })
	return front
}
