package snippet_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/pkg/internal/translate"
)

type values = ingresstest.Values

// scenario is an entry of a file in testdata. The Services web, api and gate
// exist, and <api> stands for the address of one.
type scenario struct {
	Name   string
	Config values
	// Annotations are those of the oldest Ingress, whose Rules lead / on shop.test to web unless they are given.
	Annotations values
	Rules       []string
	Neighbours  []struct {
		Name        string
		Annotations values
		Rules       []string
	}
	Requests []request
	// Findings are "SEVERITY: fragment ... fragment". No other may be invalid.
	Findings []string
}

// request is what to send and what must follow. A backend answers with the
// status, headers and body in the request's Reply-Status, Reply-Header and
// Reply-Body; the gate takes them from Gate-Status and Gate-Header.
type request struct {
	// Send is "[METHOD] PATH|URL".
	Send, From string
	With       []string
	BodyBytes  int `yaml:"bodyBytes"`

	Status int
	Header []string
	// Body is a pattern if it starts with "~".
	Body *string
	// Calls are those that Services got, as "SERVICE METHOD TARGET". Sent is headers of the last.
	Calls *[]string
	Sent  []string
}

func TestScenarios(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.yaml")
	if len(files) == 0 {
		t.Fatal("there are no scenarios")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var scenarios []scenario
		decoder := yaml.NewDecoder(bytes.NewReader(text))
		decoder.KnownFields(true)
		if err := decoder.Decode(&scenarios); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		for _, s := range scenarios {
			t.Run(strings.TrimSuffix(filepath.Base(file), ".yaml")+"/"+s.Name, s.run)
		}
	}
}

// newSite allows snippets, and believes X-Forwarded-For so that a test can choose the client's address.
func newSite(t *testing.T, config values, adjust ...func(*translate.Options)) *ingresstest.Site {
	site := ingresstest.New(t, adjust...)
	configure(site, config)
	return site
}

func configure(site *ingresstest.Site, config values) {
	all := values{"allow-snippet-annotations": "true", "annotations-risk-level": "Critical", "enable-real-ip": "true", "proxy-real-ip-cidr": "127.0.0.1"}
	maps.Copy(all, config)
	site.Configure(all)
}

// obeying answers as the request's headers of a prefix say.
func obeying(name, prefix string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.Header.Get(prefix + "Status"))
		ingresstest.Answer(cmp.Or(status, http.StatusOK), cmp.Or(r.Header.Get(prefix+"Body"), name), r.Header.Values(prefix+"Header")...)(w, r)
	}
}

type call struct {
	line   string
	header http.Header
}

func (s scenario) run(t *testing.T) {
	site, calls := ingresstest.New(t), make(chan call, 100)
	var placeholders []string
	for name, prefix := range map[string]string{"web": "Reply-", "api": "Reply-", "gate": "Gate-"} {
		addresses := site.Service(name, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			r.Header.Set("Host", r.Host)
			calls <- call{fmt.Sprint(name, " ", r.Method, " ", r.RequestURI), r.Header}
			obeying(name, prefix)(w, r)
		})
		placeholders = append(placeholders, "<"+name+">", addresses[0])
	}
	fill := strings.NewReplacer(placeholders...).Replace
	filled := func(written values) values {
		for key, text := range written {
			written[key] = fill(text)
		}
		return written
	}

	site.Secret("users", values{"auth": "ada:{PLAIN}teapot\n"})
	configure(site, filled(s.Config))
	if s.Rules == nil {
		s.Rules = []string{"shop.test Prefix / web"}
	}
	site.Ingress("shop", filled(s.Annotations), s.Rules...)
	for i, n := range s.Neighbours {
		site.Ingress(cmp.Or(n.Name, fmt.Sprint("neighbour", i+1)), filled(n.Annotations), n.Rules...)
	}
	s.checkFindings(t, site)
	for _, r := range s.Requests {
		t.Run(r.Send, func(t *testing.T) { r.check(t, r.send(site, fill), calls, fill) })
	}
}

func (s scenario) checkFindings(t *testing.T, site *ingresstest.Site) {
	wanted := map[finding.Finding]bool{}
	for _, line := range s.Findings {
		severity, fragments, _ := strings.Cut(line, ": ")
		wanted[site.WantFinding(finding.Severity(severity), strings.Split(fragments, " ... ")...)] = true
	}
	for _, f := range site.Engine.AllFindings() {
		if f.Severity == finding.Invalid && !wanted[f] {
			t.Errorf("unexpected %s", f)
		}
	}
}

func (r request) send(site *ingresstest.Site, fill func(string) string) proxytest.Reply {
	method, url, given := strings.Cut(r.Send, " ")
	if !given {
		method, url = http.MethodGet, r.Send
	}
	if strings.HasPrefix(url, "/") {
		url = "http://shop.test" + url
	}
	var body io.Reader
	if r.BodyBytes > 0 {
		body = bytes.NewReader(make([]byte, r.BodyBytes))
	}
	header := each(r.With, fill)
	if r.From != "" {
		header = append(header, "X-Forwarded-For: "+r.From)
	}
	return site.Do(method, url, body, header...)
}

func (r request) check(t *testing.T, reply proxytest.Reply, calls chan call, fill func(string) string) {
	ingresstest.WantReply(t, reply, cmp.Or(r.Status, http.StatusOK), each(r.Header, fill)...)
	if r.Body != nil {
		source, isPattern := strings.CutPrefix(*r.Body, "~")
		if isPattern && !regexp.MustCompile(source).MatchString(reply.Body) || !isPattern && reply.Body != source {
			t.Errorf("the body is %q, want %q", reply.Body, *r.Body)
		}
	}
	var last call
	var lines []string
	for len(calls) > 0 {
		last = <-calls
		lines = append(lines, last.line)
	}
	if r.Calls != nil && strings.Join(lines, "\n") != strings.Join(*r.Calls, "\n") {
		t.Errorf("the calls are %q, want %q", lines, *r.Calls)
	}
	if len(r.Sent) > 0 && len(lines) == 0 {
		t.Error("no backend was called")
	}
	ingresstest.WantHeaders(t, last.header, each(r.Sent, fill)...)
}

func each(texts []string, change func(string) string) []string {
	var changed []string
	for _, text := range texts {
		changed = append(changed, change(text))
	}
	return changed
}
