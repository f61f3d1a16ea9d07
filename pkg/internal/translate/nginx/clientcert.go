package nginx

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/clientcert"
	"lintel.dev/lintel/pkg/internal/filter/httpsredirect"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	// authTLSSecret takes any text, since a bad name closes more than the Ingress.
	authTLSSecret = &option[string]{
		name: "auth-tls-secret", in: annotation, kind: value.Type[string]{Name: value.FullReference.Name, Parse: value.Raw.Parse},
		risk: medium, scope: perHost,
		doc: "Checks client certificates against the Secret's `ca.crt` and `ca.crl`, and answers 400 to a bad one. Plain HTTP is not checked. " +
			"While the Secret is unusable the host answers 403.",
	}
	authTLSVerify = &option[string]{
		name: "auth-tls-verify-client", in: annotation, kind: value.OneOf("on", "off", "optional", "optional_no_ca"), fallback: "on",
		risk: medium, scope: perHost,
		doc: "`optional` admits a client with no certificate, and `optional_no_ca` also one from an unknown issuer. The backend reads `ssl-client-verify`.",
	}
	authTLSDepth = &option[int]{
		name: "auth-tls-verify-depth", in: annotation, kind: value.Positive, fallback: "1", scope: perHost,
		doc: "How many intermediate authorities may stand between a client's certificate and the root.",
	}
	authTLSErrorPage = &option[string]{
		name: "auth-tls-error-page", in: annotation, kind: certificateErrorPage, risk: high, scope: perHost, onError: refuseIngress,
		doc: "In place of the 400, a URL is redirected to, and a path or a snippet's `@name` is served.",
	}
	authTLSPassCertificate = &option[bool]{
		name: "auth-tls-pass-certificate-to-upstream", in: annotation, kind: value.Bool, fallback: "false", scope: perHost, onError: refuseIngress,
		doc: "Sends the certificate to the backend and the auth service, as URL-escaped PEM in `ssl-client-cert`.",
	}
	authTLSMatch = &option[model.Pattern]{
		name: "auth-tls-match-cn", in: annotation, kind: subjectPattern, risk: high, scope: perHost, onError: refuseIngress,
		doc: "Must be found in the certificate's subject, or the answer is 403, on plain HTTP too. It has no anchors unless you add them.",
	}
)

var clientCertFeature = feature{
	title:    "Client certificates",
	protects: true,
	options:  []declaration{authTLSSecret, authTLSVerify, authTLSDepth, authTLSErrorPage, authTLSPassCertificate, authTLSMatch},
	ingress: func(in *ingress) {
		switch {
		case !authTLSSecret.annotates(in):
			needs(in, authTLSSecret, authTLSVerify, authTLSDepth, authTLSErrorPage, authTLSPassCertificate, authTLSMatch)
		case authTLSMatch.annotates(in) && authTLSVerify.get(in) == "optional_no_ca":
			in.report(authTLSMatch.on(in).warning("with optional_no_ca anyone can make a certificate that matches", "set "+authTLSVerify.name+" to on"))
		}
	},
	host:  askForCertificates,
	route: reportPlainRoute,
}

var errorPageShape = regexp.MustCompile(`^(@[\w-]+|((https?://)?[A-Za-z0-9.-]+(:\d+)?)?(/[\w.-]+)*/?)$`)

var certificateErrorPage = value.Refine(value.Text, "URL, path or @name", "a URL or a path, with no query", func(page string) (string, error) {
	if !errorPageShape.MatchString(page) {
		return "", value.Not(page, "a plain URL or path")
	}
	return page, nil
})

var subjectPattern = value.Refine(value.Pattern, "CN=regex", "CN= and then a regular expression", func(p model.Pattern) (model.Pattern, error) {
	if !strings.HasPrefix(p.Source, "CN=") {
		return p, errors.New(value.Quote(p.Source) + " does not start with CN=")
	}
	return p, nil
})

var errNoAuthority = &value.Error{Message: `it has no key "ca.crt"`, Fix: "put the certificates of the clients' authorities under that key"}

var clientAuthorities = &secretUse[struct{}]{purpose: "client-authorities", convert: func(data map[string][]byte) (model.Secret, struct{}, error) {
	if len(data["ca.crt"]) == 0 {
		return model.Secret{}, struct{}{}, errNoAuthority
	}
	secret := model.Secret{Authorities: clientcert.OnlyCertificates(data["ca.crt"]), Revocations: data["ca.crl"]}
	_, err := clientcert.ParseTrust(secret.Authorities, secret.Revocations)
	return secret, struct{}{}, err
}}

var certificateModes = map[string]clientcert.Mode{
	"on": clientcert.Required, "off": clientcert.Off, "optional": clientcert.Optional, "optional_no_ca": clientcert.AnyIssuer,
}

// askForCertificates applies the policy of the oldest Ingress that has one. A
// refused Ingress counts if no other does, since the host's other paths rely on it.
func askForCertificates(h *host) {
	asking := func(ingresses ...[]*ingress) []*ingress {
		all := slices.DeleteFunc(slices.Concat(ingresses...), func(in *ingress) bool { return !authTLSSecret.annotates(in) })
		slices.SortFunc(all, byAge)
		return all
	}
	candidates := asking(h.ingresses, h.canaries)
	if len(candidates) == 0 {
		candidates = asking(h.refused)
	}
	if len(candidates) == 0 {
		return
	}
	owner := candidates[0]
	shareOption(h.step, authTLSSecret, owner, h.ingresses, h.String())
	if owner.refused && len(h.ingresses) > 0 {
		h.report(authTLSSecret.on(owner).differing().note("it goes on guarding the other paths of " + h.String() + " while the Ingress is refused"))
	}
	policy := certificatePolicy(h, owner)
	for _, other := range candidates[1:] {
		// As in ingress-nginx, any unusable Secret closes the host.
		if _, usable := loadAuthorities(h, other); !usable {
			policy = clientcert.Config{Mode: clientcert.Nobody}
		}
		reportOverruled(h, other, owner)
	}
	if policy.Mode != clientcert.Off {
		h.out.TLS.ClientAuthorities = policy.Secret
	}
	h.filters.add(policy)
}

func certificatePolicy(h *host, owner *ingress) clientcert.Config {
	secret, usable := loadAuthorities(h, owner)
	subject, matches := authTLSMatch.lookup(owner)
	subjectLost := !matches && strings.TrimSpace(owner.object.Annotations[h.flags().AnnotationsPrefix+"/"+authTLSMatch.name]) != ""
	if !usable || subjectLost {
		return clientcert.Config{Mode: clientcert.Nobody}
	}
	policy := clientcert.Config{
		Mode: certificateModes[authTLSVerify.get(owner)], Secret: secret, Intermediates: authTLSDepth.get(owner),
		ErrorPage: authTLSErrorPage.get(owner), PassCertificate: authTLSPassCertificate.get(owner),
	}
	if matches {
		policy.Subject = &subject
	}
	return policy
}

func loadAuthorities(h *host, in *ingress) (secret string, usable bool) {
	name, err := value.FullReference.Parse(authTLSSecret.get(in))
	if err != nil {
		err = &value.Error{Message: err.Error(), Fix: "write namespace/name"}
	} else {
		secret, _, err = clientAuthorities.load(h.refs(in), name)
	}
	if err != nil {
		at := authTLSSecret.on(in)
		if errors.Is(err, errNoAuthority) {
			at = at.differing()
		}
		h.reportLoss(at.failed(err), finding.Closed, h.String()+" answers 403")
	}
	return secret, err == nil
}

// reportOverruled warns an Ingress whose other auth-tls annotations differ from those that hold.
func reportOverruled(h *host, in, owner *ingress) {
	for _, name := range []string{authTLSVerify.name, authTLSDepth.name, authTLSErrorPage.name, authTLSPassCertificate.name, authTLSMatch.name} {
		if w := in.annotations.written[name]; w.value != nil && w.text != owner.annotations.written[name].text {
			h.report(in.at(w.field).warning("it has no effect on "+h.String()+", where "+owner.key.String()+" decides", "give both the same value"))
		}
	}
}

// reportPlainRoute warns where plain HTTP gets around a certificate that is required.
func reportPlainRoute(r *route) {
	_, redirects := filterOf[httpsredirect.Config](r.filters)
	if r.host.takesAnyCertified && !redirects && !r.needsNoAuth() && authTLSSecret.annotates(r.ingress) {
		r.report(authTLSSecret.on(r).warning("plain HTTP reaches "+r.host.String()+" with no certificate", "set force-ssl-redirect to true"))
	}
}
