package snippet

import (
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/openssl"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// systemAuthorities are the bundles of public authorities in ingress-nginx's image.
var systemAuthorities = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/cert.pem"}

var tlsSection = section{
	title: "TLS to backends",
	directives: slices.Concat(
		tlsDirective("ssl_verify on|off", "Whether the backend's certificate is checked.",
			securing(value.OnOff, func(t *model.BackendTLS, on bool) { t.Verify = on })),
		tlsDirective("ssl_verify_depth NUMBER", "The most intermediate certificates.",
			securing(value.Count, func(t *model.BackendTLS, depth int) { t.VerifyDepth = depth })),
		tlsDirective("ssl_server_name on|off", "Whether the name is sent in the handshake.",
			securing(value.OnOff, func(t *model.BackendTLS, on bool) { t.SendName = on })),
		tlsDirective("ssl_name NAME", "The name to check and send. Its variables must be the same for every request of a route, like `$service_name`, or `$host` on a host with one name.",
			readTLSName),
		tlsDirective("ssl_protocols PROTOCOL ...", "The versions of TLS to offer.",
			securing(value.Versions, func(t *model.BackendTLS, v []uint16) { t.MinVersion, t.MaxVersion = v[0], v[len(v)-1] })),
		tlsDirective("ssl_ciphers LIST", "The cipher suites to offer, in OpenSSL's notation.",
			securing(value.Ciphers, func(t *model.BackendTLS, list openssl.Ciphers) { t.CipherSuites = list.Config() })),
		tlsDirective("ssl_trusted_certificate FILE", "No file is read: this may name the system's bundle, or the file in which ingress-nginx keeps the Ingress's `proxy-ssl-secret`.",
			readTLSFile),
		tlsDirective("ssl_certificate FILE", "Shows the certificate of the Ingress's `proxy-ssl-secret`, whose file this must name.", readTLSFile),
		tlsDirective("ssl_certificate_key FILE", "Goes with the former.", readTLSFile),
	),
}

func tlsDirective(syntax, doc string, read func(family) func(*reader) error) []directive {
	return forEach(webFamilies, func(f family) directive {
		return directive{syntax: syntax, in: anyLevel | f.auth(), doc: doc, read: read(f)}
	})
}

// secures reports whether a directive of a family counts at the level being
// applied. The annotations of backend TLS are written into the path.
func (b *builder) secures(f family) bool {
	annotated := f == httpFamily && b.Out.Transport.TLS != nil && b.Out.Transport.TLS.Secret != ""
	return !b.onHost && b.carrier.family == f && (!annotated || !b.overridden(b.depth))
}

func securing[T any](kind value.Type[T], apply func(*model.BackendTLS, T)) func(family) func(*reader) error {
	return func(f family) func(*reader) error {
		return func(r *reader) error {
			parsed, err := parse(kind, strings.Join(r.Args, " "))
			if err != nil {
				return err
			}
			r.effect(func(b *builder) {
				if b.secures(f) {
					apply(&b.carrier.tls, parsed)
				}
			})
			return nil
		}
	}
}

// usesTLS reports whether any request of the route may be sent over TLS.
func (b *builder) usesTLS() bool {
	return b.Out.Transport.TLS != nil || len(passes.at(slices.Concat(b.own(), b.branches()))) > 0
}

func readTLSName(f family) func(*reader) error {
	return func(r *reader) error {
		name, err := r.template(r.Args[0])
		if err != nil {
			return err
		}
		at, directive := r.place(), r.Name
		r.effect(func(b *builder) {
			if !b.secures(f) || !b.usesTLS() {
				return
			}
			fixed := b.fixed(name)
			if hasVariables(fixed) {
				b.report(at.invalid(directive+": "+fixed.String()+" may differ from one request to the next", "write the name itself"))
			}
			b.carrier.tls.Name = fixed.String()
		})
		return nil
	}
}

// fixed expands the variables that are the same for every request of the route.
// $proxy_host gives nothing, which stands for the name that is dialled.
func (b *builder) fixed(template model.Template) model.Template {
	origin, host := b.Out.Origin, b.site.Host
	known := map[string]string{
		"namespace": origin.Namespace, "ingress_name": origin.Name,
		"service_name": origin.Service, "service_port": origin.ServicePort, "proxy_host": "",
	}
	if host.Name != model.CatchAll && !strings.HasPrefix(host.Name, "*") && len(host.Aliases)+len(host.PatternAliases) == 0 {
		for _, name := range []string{"host", "http_host", "best_http_host", "server_name", "ssl_server_name"} {
			known[name] = host.Name
		}
	}
	for name, text := range known {
		template = substitute(template, name, model.Literal(text))
	}
	return template
}

func readTLSFile(f family) func(*reader) error {
	return func(r *reader) error {
		at, directive, file := r.place(), r.Name, r.Args[0]
		if slices.Contains(systemAuthorities, file) && strings.HasSuffix(directive, "trusted_certificate") {
			r.note(directive + " is skipped: without a Secret, the system's authorities are the ones trusted")
			return nil
		}
		secret, known := r.snippet.env.SecretFiles[file]
		if !known {
			return mistake("the proxy reads no files for a snippet", "put the certificates in a Secret, and name it in the annotation proxy-ssl-secret")
		}
		r.effect(func(b *builder) {
			switch {
			case !b.secures(f) || !b.usesTLS():
			case b.Out.Origin.Namespace != at.env.Object.Namespace:
				b.report(at.invalid(directive+": its Secret is not lent to the routes of another namespace", "move the line to a configuration-snippet"))
			default:
				b.carrier.tls.Secret = secret
			}
		})
		return nil
	}
}
