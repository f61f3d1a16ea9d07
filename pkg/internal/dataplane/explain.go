package dataplane

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"strconv"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
)

// Question is a request to explain.
type Question struct {
	// Listener names the one that the request arrives on.
	Listener string
	// Host and Target are as a client would send them.
	Method, Host, Target string
	Header               []HeaderField
	Client               netip.Addr
}

// HeaderField is one header line.
type HeaderField struct{ Name, Value string }

// Explanation is what became of a Question. Every backend, and every service
// that a filter would call, is taken to answer 200.
type Explanation struct {
	// Path is as the router first saw it.
	Path string
	// Hosts are the names of all that fit the request, the best first.
	Hosts []string
	// Routings has one entry for each time that a route was chosen.
	Routings []Routing
	Steps    []Step
	Calls    []Call

	Status int
	Header []HeaderField
	// Problem is the cause of a refusal, if there is one to tell.
	Problem    string
	Rejections []model.Rejection
}

// Routing is one choice among a host's routes.
type Routing struct {
	Host, Path string
	// Candidates are all of its routes, in order of precedence.
	Candidates []Candidate
	// Chosen is nil if none matched. It may be nested in a candidate.
	Chosen *model.Route
}

// Candidate is a route, and whether it matches on its own.
type Candidate struct {
	Route   *model.Route
	Matches bool
}

// Scope is what a filter stands on.
type Scope string

// The scopes, in the order of a request's way.
const (
	ScopeSettings Scope = "settings"
	ScopeHost     Scope = "host"
	ScopeRoute    Scope = "route"
	ScopeBackend  Scope = "backend"
)

// Step is a filter that the request entered.
type Step struct {
	Scope  Scope
	Filter model.Filter
	// Answered is set if the request went no further.
	Answered bool
}

// Call is a request that would have been sent.
type Call struct {
	// Backend is the label of a backend, with its Endpoints. A call to a URL has
	// none, and its address as the only endpoint.
	Backend   string
	Endpoints []string
	Transport model.Transport
	// Aside marks a call on the proxy's own account, as to an auth service.
	Aside                bool
	Method, Target, Host string
	Header               []HeaderField
}

// Explain runs a request through the real router and filters of a model. It
// opens no socket.
func Explain(entries []model.Entry, question Question) (*Explanation, error) {
	p := New(Options{Stdout: io.Discard})
	defer p.Close()
	p.recorder = &recorder{}
	p.recorder.Rejections = p.Apply(model.Delta{Snapshot: true, Put: entries})
	l := p.listeners[question.Listener]
	if l == nil || l.service.Load().stream != nil {
		return nil, errors.New("there is no HTTP or HTTPS listener named " + strconv.Quote(question.Listener))
	}
	x := question.exchange(l)
	defer x.Release()
	explanation := &p.recorder.Explanation
	p.recorder.main, explanation.Path = x, string(x.Request.Path)
	for _, set := range l.sites.sets() {
		for skip := 0; ; skip++ {
			h, found, _ := set.hosts.Find(x.Request.Host, skip)
			if !found {
				break
			}
			explanation.Hosts = append(explanation.Hosts, h.Name)
		}
	}

	l.Serve(x)
	explanation.Status = x.Response.Status
	for _, field := range x.Response.Header.Fields() {
		explanation.Header = append(explanation.Header, HeaderField{string(field.Name), string(field.Value)})
	}
	if x.Err != nil {
		explanation.Problem = x.Err.Error()
	}
	return explanation, nil
}

func (q Question) exchange(l *listener) *exchange.Exchange {
	on := l.service.Load()
	facts := &exchange.Conn{Peer: netip.AddrPortFrom(q.Client, 0), Local: netip.AddrPortFrom(q.Client, on.Port), Destination: &l.sites}
	x := exchange.New(context.Background(), facts, nil)
	x.Request.Method, x.Request.Proto = q.Method, "HTTP/1.1"
	x.Request.Header.AddString("Host", q.Host)
	for _, field := range q.Header {
		x.Request.Header.AddString(field.Name, field.Value)
	}
	if length, _ := strconv.ParseInt(string(x.Request.Header.Get("Content-Length")), 10, 64); length > 0 {
		x.Request.Body, x.Request.ContentLength = strings.NewReader(""), length
	}
	if err := errors.Join(x.SetAuthority([]byte(q.Host)), x.SetTarget([]byte(q.Target))); err != nil {
		x.Fail(http.StatusBadRequest, err)
	} else if q.Method == http.MethodTrace || q.Method == http.MethodConnect {
		x.Refuse(http.StatusMethodNotAllowed)
	}
	if on.Protocol == model.ListenHTTPS {
		facts.TLS = &tls.ConnectionState{Version: tls.VersionTLS13, HandshakeComplete: true, ServerName: string(x.Request.Host)}
	}
	return x
}
