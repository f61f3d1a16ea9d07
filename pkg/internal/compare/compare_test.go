package compare

import (
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lintel.dev/lintel/test/traffic"
)

func sideOf(t *testing.T, server *httptest.Server) Side {
	t.Helper()
	t.Cleanup(server.Close)
	side := Side{}
	if err := side.Set(server.URL); err != nil {
		t.Fatal(err)
	}
	return side
}

func optionsFor(before, after Side) Options {
	return Options{Old: before, New: after, Rate: MaxRate, Limit: 100, Timeout: time.Minute, Progress: func(int, int, int) {}}
}

func gets(targets ...string) []Request {
	var list requestList
	for _, target := range targets {
		list.add(http.MethodGet, "", "shop.test", target)
	}
	return list.requests
}

// controller answers alike on both sides, but for noise, unless a path says otherwise.
func controller(isNew bool) http.HandlerFunc {
	var calls atomic.Int64
	pick := func(before, after string) string { return map[bool]string{false: before, true: after}[isNew] }
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Request-Id", rand.Text())
		w.Header().Set("X-Seen", r.Host+r.RequestURI+r.Header.Get("X-Extra"))
		w.Header().Set("X-Ignored", pick("a", "b"))
		http.SetCookie(w, &http.Cookie{Name: "session", Value: rand.Text(), Secure: isNew && r.URL.Path == "/cookie"})
		switch r.URL.Path {
		case "/status":
			if isNew {
				http.NotFound(w, r)
			}
		case "/moved":
			http.Redirect(w, r, pick("/a", "/b"), http.StatusFound)
		case "/login":
			http.Redirect(w, r, "/sso?state="+rand.Text(), http.StatusFound)
		case "/header":
			w.Header()[pick("X-Frame-Options", "X-Other")] = []string{"DENY"}
		case "/canary":
			w.Header().Set("X-Release", fmt.Sprint((calls.Add(1)+int64(len(pick("", "1"))))%2))
		case "/dropped":
			panic(http.ErrAbortHandler)
		}
	}
}

func TestDifferencesAreToldFromNoise(t *testing.T) {
	options := optionsFor(sideOf(t, httptest.NewServer(controller(false))), sideOf(t, httptest.NewServer(controller(true))))
	options.IgnoreHeaders = []string{"x-ignored", "x-other"}
	report, err := Run(t.Context(), gets("/a%2Fb//c?d", "/status", "/status?again", "/moved", "/login", "/header", "/cookie", "/canary", "/dropped"), options)
	if err != nil {
		t.Fatal(err)
	}
	const get = "GET http://shop.test"
	want := &Report{
		Old: options.Old.String(), New: options.New.String(), Sent: 9, Same: 3, Differing: 5, Unanswered: 1, Statuses: map[string]int{"200": 2, "302": 1},
		Differences: []Difference{
			{Change{"status", "200", "404"}, []string{get + "/status", get + "/status?again"}},
			{Change{"redirect", "/a", "/b"}, []string{get + "/moved"}},
			{Change{"header Set-Cookie", "session=...", "session=...; Secure"}, []string{get + "/cookie"}},
			{Change{"header X-Frame-Options", "DENY", ""}, []string{get + "/header"}},
		},
	}
	if diff := cmp.Diff(want, report); diff != "" {
		t.Error(diff)
	}
}

func TestCertificatesAreCompared(t *testing.T) {
	authority := traffic.NewAuthority(t)
	serve := func(issued traffic.Certificate) Side {
		pair, err := tls.X509KeyPair(issued.CertPEM, issued.KeyPEM)
		if err != nil {
			t.Fatal(err)
		}
		server := httptest.NewUnstartedServer(http.NotFoundHandler())
		server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		return sideOf(t, server)
	}
	issued := authority.Issue(t, "shop.test")
	for other, differences := range map[*traffic.Certificate]int{&issued: 0, new(authority.Issue(t, "shop.test")): 1} {
		report, err := Run(t.Context(), gets("/"), optionsFor(serve(issued), serve(*other)))
		if err != nil {
			t.Fatal(err)
		}
		if len(report.Differences) != differences || differences > 0 && !strings.HasPrefix(report.Differences[0].Old, "shop.test, from CN=test authority") {
			t.Errorf("Got %+v, want %d differences of the certificate", report.Differences, differences)
		}
	}
}

func TestSendingIsBounded(t *testing.T) {
	var calls atomic.Int64
	counted := sideOf(t, httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) })))
	options := optionsFor(counted, counted)

	write := append(gets("/"), Request{http.MethodDelete, gets("/")[0].URL})
	if _, err := Run(t.Context(), write, options); err == nil || calls.Load() > 0 {
		t.Errorf("A write gave %v, after %d requests", err, calls.Load())
	}

	options.Rate, options.Limit = 20, 3
	start := time.Now()
	report, err := Run(t.Context(), gets("/1", "/2", "/3", "/4"), options)
	if err != nil {
		t.Fatal(err)
	}
	if took := time.Since(start); calls.Load() != 2*3 || !report.Incomplete || took < 2*time.Second/20 {
		t.Errorf("Sent %d requests in %v; incomplete: %t", calls.Load(), took, report.Incomplete)
	}
}

func TestSideAddresses(t *testing.T) {
	for given, want := range map[string]string{
		"lb.test":                          "http://lb.test:80,https://lb.test:443",
		"::1":                              "http://[::1]:80,https://[::1]:443",
		"lb.test:8080":                     "http://lb.test:8080",
		"lb.test:443":                      "https://lb.test:443",
		"https://lb.test/":                 "https://lb.test:443",
		"lb.test:8080,https://[::1]:8443":  "http://lb.test:8080,https://[::1]:8443",
		"ftp://lb.test":                    "",
		"http://lb.test/path":              "",
		"lb.test:http":                     "",
		"https://user:secret@lb.test:8443": "",
	} {
		side := Side{}
		if err := side.Set(given); side.String() != want || (err == nil) != (want != "") {
			t.Errorf("Set(%q) = %q, %v; want %q", given, side, err, want)
		}
	}
}
