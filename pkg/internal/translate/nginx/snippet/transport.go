package snippet

import (
	"slices"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/filter/bodylimit"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// family is the prefix of the directives for one kind of backend. Those of
// another family do nothing on a route.
type family string

const (
	httpFamily    family = "proxy_"
	grpcFamily    family = "grpc_"
	fastCGIFamily family = "fastcgi_"
)

var (
	webFamilies = []family{httpFamily, grpcFamily}
	allFamilies = []family{httpFamily, grpcFamily, fastCGIFamily}
)

// forEach declares a directive once for several families.
func forEach(families []family, declare func(family) directive) []directive {
	var all []directive
	for _, f := range families {
		d := declare(f)
		d.syntax = string(f) + d.syntax
		all = append(all, d)
	}
	return all
}

// auth is that context for the family that the call of an auth service belongs to.
func (f family) auth() Context {
	if f == httpFamily {
		return Auth
	}
	return 0
}

// carrierState is how the route's requests travel.
type carrierState struct {
	family    family
	transport model.Transport
	// tls applies wherever the route or its proxy_pass uses any.
	tls model.BackendTLS
}

// nginxTransport is what a location has that no Ingress made.
var nginxTransport = model.Transport{
	ConnectTimeout: time.Minute, Retry: model.Retry{OnError: true, OnTimeout: true},
	BufferResponse: true, ResponseDisk: 1 << 30,
}

func (b *builder) startCarrier() {
	c := carrierState{family: httpFamily, transport: b.Out.Transport}
	if c.transport.TLS != nil {
		c.tls = *c.transport.TLS
	}
	switch p := b.ownPass(); {
	case p != nil && p.grpc, p == nil && c.transport.Protocol == model.BackendHTTP2:
		c.family = grpcFamily
	case p == nil && c.transport.Protocol == model.BackendFastCGI:
		c.family = fastCGIFamily
	}
	b.carrier = c
}

// transport is that to the route's own backends.
func (b *builder) transport() model.Transport {
	t := b.carrier.transport
	if t.TLS != nil {
		t.TLS = new(b.carrier.tls)
	}
	return t
}

func (b *builder) transportTo(p *pass) model.Transport {
	t := b.carrier.transport
	t.TLS, t.FastCGI = nil, nil
	switch {
	case p.grpc:
		t.Protocol, t.BufferResponse = model.BackendHTTP2, false
	case t.Protocol != model.BackendHTTP10:
		t.Protocol = model.BackendHTTP11
	}
	// A direct call opens TLS only if its URL asks for that; one through a backend always does.
	if direct := p.upstream == nil && !p.balanced; direct || p.secure {
		t.TLS = new(b.carrier.tls)
		t.TLS.FollowClient = false
	}
	return t
}

// tuning reads a directive that changes the transport of one family.
func tuning[T any](f family, kind value.Type[T], apply func(*model.Transport, T)) func(*reader) error {
	return repeating(setting(kind, func(b *builder, parsed T) {
		if b.carrier.family == f {
			apply(&b.carrier.transport, parsed)
		}
	}))
}

// repeating warns where ingress-nginx has written the same directive already.
func repeating(read func(*reader) error) func(*reader) error {
	return func(r *reader) error {
		err := read(r)
		if err == nil && r.declared.everyPath && r.in == Location && r.location == nil {
			r.differs(r.Name+" replaces the path's own value, where ingress-nginx fails to reload", "use the annotation")
		}
		return err
	}
}

func timeouts(name, doc string, field func(*model.Transport) *time.Duration) []directive {
	return forEach(allFamilies, func(f family) directive {
		return directive{
			syntax: name + " TIME", in: anyLevel | f.auth(), everyPath: f != fastCGIFamily, doc: doc,
			read: tuning(f, value.Time, func(t *model.Transport, d time.Duration) { *field(t) = d }),
		}
	})
}

var transportSection = section{
	title: "Time-outs, retries and buffers",
	directives: slices.Concat(
		timeouts("connect_timeout", "The wait for a connection to the backend.", func(t *model.Transport) *time.Duration { return &t.ConnectTimeout }),
		timeouts("send_timeout", "The longest stall of a backend that is taking the request.", func(t *model.Transport) *time.Duration { return &t.SendTimeout }),
		timeouts("read_timeout", "The longest silence of a backend that is answering.", func(t *model.Transport) *time.Duration { return &t.ReadTimeout }),
		forEach(allFamilies, func(f family) directive {
			return directive{
				syntax: "next_upstream CONDITION ...", in: anyLevel | f.auth(), everyPath: f == httpFamily, read: repeating(readRetry(f)),
				doc: "The failures after which another endpoint is tried.",
			}
		}),
		forEach(allFamilies, func(f family) directive {
			return directive{
				syntax: "next_upstream_tries NUMBER", in: anyLevel | f.auth(), everyPath: f == httpFamily,
				read: tuning(f, value.Count, func(t *model.Transport, tries int) { t.Retry.Tries = tries }),
				doc:  "The most attempts, the first included.",
			}
		}),
		forEach(allFamilies, func(f family) directive {
			return directive{
				syntax: "next_upstream_timeout TIME", in: anyLevel | f.auth(), everyPath: f == httpFamily,
				read: tuning(f, value.Time, func(t *model.Transport, window time.Duration) { t.Retry.Window = window }),
				doc:  "The time after which no new attempt starts.",
			}
		}),
		[]directive{
			{
				syntax: "proxy_http_version 1.0|1.1", in: anyLevel | Auth, everyPath: true, read: tuning(httpFamily, value.OneOf("1.0", "1.1"), setVersion),
				doc: "The version of HTTP to speak. It is 1.1 unless this says otherwise, in a snippet's location too.",
			},
			{
				syntax: "proxy_buffering on|off", in: anyLevel, everyPath: true,
				read: tuning(httpFamily, value.OnOff, func(t *model.Transport, on bool) { t.BufferResponse = on }),
				doc:  "Whether responses are read ahead of a slow client.",
			},
			{
				syntax: "proxy_max_temp_file_size SIZE", in: anyLevel, everyPath: true,
				read: tuning(httpFamily, value.Size, func(t *model.Transport, size int64) { t.ResponseDisk = size }),
				doc:  "How much of that may go to disk.",
			},
			{
				syntax: "proxy_request_buffering on|off", in: anyLevel, everyPath: true,
				read: tuning(httpFamily, value.OnOff, func(t *model.Transport, on bool) { t.StreamRequest = !on }),
				doc:  "Whether a request's body is collected before the backend is called.",
			},
			{
				syntax: "client_max_body_size SIZE", in: anyLevel, everyPath: true, read: repeating(setting(value.Size, limitBody)),
				doc: "The largest request body; 0 is any. A snippet's location starts with 1m.",
			},
		},
		forEach(allFamilies, func(f family) directive {
			return directive{
				syntax: "buffer_size SIZE", in: anyLevel | f.auth(), everyPath: f == httpFamily,
				read: tuning(f, headSize, func(t *model.Transport, size int) { t.ResponseHeaderBytes = size }),
				doc:  "Raises the limit on a response's headers, which is 64k at least.",
			}
		}),
	),
	route: func(b *builder) {
		if b.isPath() {
			b.Out.Transport = b.transport()
		} else {
			b.Out.Transport = model.Transport{}
		}
	},
}

func setVersion(t *model.Transport, version string) {
	if t.Protocol = model.BackendHTTP11; version == "1.0" {
		t.Protocol = model.BackendHTTP10
	}
}

func limitBody(b *builder, size int64) {
	if b.onHost {
		return
	}
	if b.Filters = without(b.Filters, bodylimit.Config{}); size > 0 {
		b.add(bodylimit.Config{MaxBytes: size})
	}
}

func readRetry(f family) func(*reader) error {
	return func(r *reader) error {
		conditions, err := parse(value.RetryCauses, strings.Join(r.Args, " "))
		if err != nil {
			return err
		}
		r.effect(func(b *builder) {
			if retry := &b.carrier.transport.Retry; b.carrier.family == f {
				tries, window := retry.Tries, retry.Window
				*retry = conditions
				retry.Tries, retry.Window = tries, window
			}
		})
		return nil
	}
}
