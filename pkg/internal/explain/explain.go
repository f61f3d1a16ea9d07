// Package explain tells what Lintel would do with one request, by running it
// through the real router and filters. It sends nothing.
package explain

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/dataplane"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/installation"
	"lintel.dev/lintel/pkg/internal/manifest"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/routes"
)

// Report is the way of one request.
type Report struct {
	Request string     `json:"request"`
	Client  netip.Addr `json:"client"`
	// Entrance is the port that the request arrives on. Elsewhere are other proxies that have a rule for it too.
	Entrance  string   `json:"entrance"`
	Elsewhere []string `json:"elsewhere,omitempty"`
	// Hosts all fit the request, and are asked in this order.
	Hosts []string `json:"hosts"`
	// Certificate is the one that the handshake shows, over HTTPS.
	Certificate string `json:"certificate,omitempty"`
	// Relay is the rule that takes the whole connection. Nothing below applies then.
	Relay *Rule `json:"relay,omitempty"`
	// Choices has more than one entry if the request was routed again.
	Choices []Choice `json:"choices"`
	Filters []Filter `json:"filters"`
	// Asides are calls on the proxy's own account, as to an auth service. Each is taken to answer 200.
	Asides []Call `json:"asides,omitempty"`
	// Backend is absent if the proxy answers by itself.
	Backend *Call  `json:"backend,omitempty"`
	Answer  Answer `json:"answer,omitzero"`
	// Findings are those of the object whose rule wins.
	Findings []manifest.Located `json:"findings,omitempty"`
}

// Filter is one that the request enters.
type Filter struct {
	Kind     string          `json:"kind"`
	Scope    dataplane.Scope `json:"scope"`
	Settings string          `json:"settings,omitempty"`
	// Answers means that the request goes no further.
	Answers bool `json:"answers,omitempty"`
}

// Call is a request as its receiver would get it.
type Call struct {
	// Upstream is the backend's name in logs and metrics. A call to a URL has none.
	Upstream string `json:"upstream,omitempty"`
	// Endpoints is empty for a Service in a file, which is assumed to get pods.
	Endpoints []string `json:"endpoints"`
	Protocol  string   `json:"protocol"`
	TLS       bool     `json:"tls"`
	Method    string   `json:"method"`
	Target    string   `json:"target"`
	Header    []string `json:"header"`
}

// Answer is what the client gets, if every call is answered with a bare 200.
type Answer struct {
	Status  int      `json:"status"`
	Header  []string `json:"header"`
	Problem string   `json:"problem,omitempty"`
}

// Run explains a request.
func Run(translation *installation.Translation, question Question) (*Report, error) {
	p, err := question.pose()
	if err != nil {
		return nil, err
	}
	entrances, err := tryEntrances(translation, p, question.Gateway)
	if err != nil {
		return nil, err
	}
	best := entrances[0]
	report := &Report{Request: p.Method + " " + p.scheme + "://" + p.Host + p.Target, Client: question.Client, Entrance: best.String()}
	for _, other := range entrances[1:] {
		if other.knows() == knowsRule {
			report.Elsewhere = append(report.Elsewhere, other.String())
		}
	}
	for _, host := range best.ran.Hosts {
		report.Hosts = append(report.Hosts, routes.HostName(host))
	}
	if p.scheme == "https" && best.host != nil {
		report.addHandshake(translation, best.host)
	}
	if report.Relay == nil {
		report.addWay(translation, best.ran)
	}
	return report, nil
}

func (r *Report) addHandshake(t *installation.Translation, host *model.Host) {
	r.Certificate = strings.Join(host.TLS.Certificates, ", ")
	if host.Stream != nil {
		why := "gets it unopened, so no path and no filter applies"
		if r.Certificate != "" {
			why = "gets the decrypted bytes, so no path and no filter applies"
		}
		r.Relay = new(ruleOf(t, &model.Route{Origin: host.Stream.Origin}, why))
		return
	}
	r.Certificate = cmp.Or(r.Certificate, "the default one")
	for _, certificate := range t.Certificates() {
		if certificate.Host == host.Name && len(host.TLS.Certificates) == 0 {
			r.Certificate = fmt.Sprintf("%s, valid until %s", certificate.Secret, certificate.Leaf.NotAfter.Format(time.DateOnly))
		}
	}
}

func (r *Report) addWay(t *installation.Translation, ran *dataplane.Explanation) {
	r.Answer = Answer{ran.Status, lines(ran.Header), ran.Problem}
	var upstream string
	for _, call := range ran.Calls {
		if call.Aside {
			r.Asides = append(r.Asides, callOf(call))
		} else {
			r.Backend, upstream = new(callOf(call)), call.Backend
		}
	}
	for _, step := range ran.Steps {
		r.Filters = append(r.Filters, Filter{step.Filter.Kind, step.Scope, settingsOf(step.Filter), step.Answered})
	}
	var findings []finding.Finding
	for _, routing := range ran.Routings {
		choice := choose(t, routing, upstream)
		if choice.Winner == nil && len(choice.Losers) == 0 {
			continue
		}
		r.Choices = append(r.Choices, choice)
		for _, rule := range []*Rule{choice.Winner, choice.Canary} {
			if rule != nil {
				findings = append(findings, t.Findings(rule.Object)...)
			}
		}
	}
	for _, f := range finding.Normalize(findings) {
		r.Findings = append(r.Findings, t.Installation.Locate(f))
	}
}

func callOf(call dataplane.Call) Call {
	header := slices.DeleteFunc(call.Header, func(field dataplane.HeaderField) bool { return strings.EqualFold(field.Name, "Host") })
	return Call{
		Upstream:  call.Backend,
		Endpoints: slices.DeleteFunc(slices.Clone(call.Endpoints), func(e string) bool { return e == installation.AssumedPod.String() }),
		Protocol:  string(cmp.Or(call.Transport.Protocol, model.BackendProtocol("HTTP/1.1"))),
		TLS:       call.Transport.TLS != nil && call.Backend != "",
		Method:    call.Method,
		Target:    call.Target,
		Header:    append([]string{"Host: " + call.Host}, lines(header)...),
	}
}

func lines(header []dataplane.HeaderField) []string {
	texts := make([]string, len(header))
	for i, field := range header {
		texts[i] = field.Name + ": " + field.Value
	}
	return texts
}
