package nginx

import (
	"crypto/x509"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/openssl"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	proxySSLSecret = &option[types.NamespacedName]{
		name: "proxy-ssl-secret", in: annotation, kind: value.FullReference, risk: medium, scope: perHost, onError: closeRoutes,
		doc: "A Secret with `ca.crt` to check HTTPS backends against, a client key pair to show them, or both. " +
			"The other `proxy-ssl` annotations need it. It also serves the host's Ingresses that have none.",
	}
	proxySSLVerify = &option[bool]{
		name: "proxy-ssl-verify", in: annotation, kind: value.OnOff, fallback: "off",
		doc: "Checks the backend's certificate against `ca.crt` and `proxy-ssl-name`.",
	}
	proxySSLVerifyDepth = &option[int]{
		name: "proxy-ssl-verify-depth", in: annotation, kind: value.Positive, fallback: "1",
		doc: "The intermediate certificates that the backend's chain may have.",
	}
	proxySSLName = &option[model.Template]{
		name: "proxy-ssl-name", in: annotation, kind: value.Template, risk: high, chars: regexChars,
		doc: "The name that the backend's certificate must have. It may use `$host`, `$service_name` and `$namespace`.",
	}
	proxySSLServerName = &option[bool]{
		name: "proxy-ssl-server-name", in: annotation, kind: value.OnOff, fallback: "off",
		doc: "Sends `proxy-ssl-name` as the server name.",
	}
	proxySSLProtocols = &option[[]uint16]{
		name: "proxy-ssl-protocols", in: annotation, kind: backendVersionsType, fallback: "TLSv1.2",
		doc: "The versions of TLS that the backend is offered, once the Secret has `ca.crt`.",
	}
	proxySSLCiphers = &option[openssl.Ciphers]{
		name: "proxy-ssl-ciphers", in: annotation, kind: value.Ciphers, fallback: "DEFAULT", risk: medium, chars: "+:_-! ",
		doc: "The cipher suites that the backend is offered, once the Secret has `ca.crt`.",
	}
	proxySSLLocationOnly = &option[bool]{
		name: "proxy-ssl-location-only", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Keeps the `proxy-ssl` annotations to the paths of their own Ingress.",
	}
)

var backendVersionsType = value.Refine(value.Words(value.OneOf("TLSv1.2", "TLSv1.3")), "TLSv1.2, TLSv1.3", "TLSv1.2, TLSv1.3 or both",
	func(names []string) ([]uint16, error) { return value.Versions.Parse(strings.Join(names, " ")) })

var backendTLSFeature = feature{
	title: "Backend TLS",
	options: []declaration{
		proxySSLSecret, proxySSLVerify, proxySSLVerifyDepth, proxySSLName, proxySSLServerName, proxySSLProtocols, proxySSLCiphers, proxySSLLocationOnly,
	},
	ingress: readBackendTLS,
	host:    shareBackendTLS,
	route:   applyBackendTLS,
}

// backendTLS is an Ingress's note of its proxy-ssl annotations, and a host's note of its default.
type backendTLS struct {
	model.BackendTLS
	from           *ingress
	hasAuthorities bool
}

// backendCredentials tells whether the Secret has authorities.
var backendCredentials = &secretUse[bool]{purpose: "backend", convert: func(data map[string][]byte) (model.Secret, bool, error) {
	var secret model.Secret
	authorities := data["ca.crt"]
	if len(data[corev1.TLSCertKey]) > 0 && len(data[corev1.TLSPrivateKeyKey]) > 0 {
		var err error
		if secret, _, err = readKeyPair(data); err != nil || len(authorities) == 0 {
			return secret, false, err
		}
	}
	if !x509.NewCertPool().AppendCertsFromPEM(authorities) {
		return secret, false, &value.Error{Message: "ca.crt holds no certificate", Fix: "put the PEM certificates of the backend's authorities there"}
	}
	secret.Authorities = authorities
	return secret, true, nil
}}

func readBackendTLS(in *ingress) {
	needs(in, proxySSLSecret, proxySSLVerify, proxySSLVerifyDepth, proxySSLName, proxySSLServerName, proxySSLProtocols, proxySSLCiphers)
	name, set := proxySSLSecret.lookup(in)
	if !set {
		return
	}
	secret, hasAuthorities, err := backendCredentials.load(in.refs(in), name)
	if err != nil {
		in.close(proxySSLSecret.on(in).failed(err))
		return
	}
	own := backendTLS{BackendTLS: model.BackendTLS{Secret: secret, SendName: proxySSLServerName.get(in)}, from: in, hasAuthorities: hasAuthorities}
	if hasAuthorities {
		versions := proxySSLProtocols.get(in)
		own.Verify, own.VerifyDepth = proxySSLVerify.get(in), proxySSLVerifyDepth.get(in)
		own.MinVersion, own.MaxVersion, own.CipherSuites = versions[0], versions[len(versions)-1], proxySSLCiphers.get(in).Config()
		in.checkCiphers(proxySSLCiphers.on(in), proxySSLCiphers.get(in))
	} else {
		warnIdle(in, "while the Secret has no ca.crt", proxySSLVerify, proxySSLVerifyDepth, proxySSLProtocols, proxySSLCiphers)
	}
	if own.Verify && !proxySSLName.annotates(in) {
		in.report(proxySSLVerify.on(in).warning("without "+proxySSLName.name+" no pod's certificate can pass, so requests get 502", "set that to a name in the certificate"))
	}
	if backendProtocol.get(in) == "GRPCS" {
		in.report(proxySSLSecret.on(in).warning("it has no effect on GRPCS backends, whose certificates are not checked", "use grpc_ssl_ directives in a snippet"))
	}
	remember(&in.notes, own)
}

func shareBackendTLS(h *host) {
	if proxySSLLocationOnly.get(h) {
		return
	}
	var shared backendTLS
	for _, in := range slices.Concat(h.ingresses, h.canaries) {
		if own, _ := recall[backendTLS](in.notes); own.hasAuthorities && (shared.from == nil || byAge(in, shared.from) < 0) {
			shared = own
		}
	}
	if shared.from == nil {
		return
	}
	h.backendTLSFrom = shared.from
	heirs := slices.DeleteFunc(slices.Clone(h.ingresses), func(in *ingress) bool {
		return proxySSLSecret.annotates(in) || !usesProxySSL(backendProtocol.get(in))
	})
	h.reportReach(proxySSLSecret.on(shared.from), heirs, "that Ingress's proxy-ssl annotations, client certificate included, are the default on "+h.String(), "")
}

func usesProxySSL(protocol string) bool { return protocol == "HTTPS" || protocol == "AUTO_HTTP" }

func applyBackendTLS(r *route) {
	if !usesProxySSL(r.protocol()) {
		return
	}
	chosen, found := recall[backendTLS](r.ingress.notes)
	if !found {
		if r.host.backendTLSFrom == nil {
			return
		}
		chosen, _ = recall[backendTLS](r.host.backendTLSFrom.notes)
	}
	chosen.FollowClient = r.out.Transport.TLS.FollowClient
	for _, part := range proxySSLName.get(chosen.from) {
		text, fixed := r.fixedValue(part)
		if !fixed && (chosen.Verify || chosen.SendName) {
			r.close(proxySSLName.on(chosen.from).differing().invalid("$"+part.Variable+" is not the same for every request to "+r.host.String(), "write the name out"))
		}
		chosen.Name += text
	}
	r.out.Transport.TLS = &chosen.BackendTLS
}

// fixedValue expands a part of a template, if every request on the route would give the same text.
func (r *route) fixedValue(part model.Part) (string, bool) {
	switch part.Variable {
	case "":
		return part.Text, true
	case "service_name":
		return r.path.service.name, true
	case "namespace":
		return r.ingress.key.Namespace, true
	case "host", "server_name", "best_http_host", "http_host":
		oneName := !r.host.catchAll() && !strings.HasPrefix(r.host.name, "*.") && !r.host.aliased
		return r.host.name, oneName
	}
	return "", false
}
