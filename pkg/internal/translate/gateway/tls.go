package gateway

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

// clientValidation is how a listener checks clients. The zero value asks for no certificate.
type clientValidation struct {
	authorities authoritiesUnit
	required    bool
}

func (l *listener) readTLS(c *translate.Context, spec *gatewayv1.ListenerTLSConfig) {
	const badRef = gatewayv1.ListenerReasonInvalidCertificateRef
	field, config := l.field.Child("tls"), ptr.Deref(spec, gatewayv1.ListenerTLSConfig{})
	if len(config.Options) > 0 {
		reporter{c: c, key: l.owner}.warn(field.Child("options"), "there are no such options, so they have no effect", "remove them")
	}
	if ptr.Deref(config.Mode, gatewayv1.TLSModeTerminate) == gatewayv1.TLSModePassthrough {
		if l.protocol == gatewayv1.HTTPSProtocolType {
			l.rejected = invalid(gatewayv1.ListenerReasonUnsupportedValue, field.Child("mode"), "use the protocol TLS", "HTTPS cannot be passed through")
		}
		return
	}
	for i, ref := range config.CertificateRefs {
		secret, p := readKeyPair(c, l.owner, ref, field.Child("certificateRefs").Index(i), string(badRef))
		if l.badCertificate = cmp.Or(l.badCertificate, p); p.none() {
			l.certificates = append(l.certificates, secret)
		}
	}
	if len(config.CertificateRefs) == 0 {
		l.badCertificate = invalid(badRef, field, "name a Secret in certificateRefs", "it has no certificate")
	}
	l.badReference = cmp.Or(l.badCertificate, l.badReference)
	if len(l.certificates) > 0 {
		l.badCertificate = problem{}
	}
	if l.protocol == gatewayv1.HTTPSProtocolType {
		l.readClientValidation(c)
	} else if validation, _ := frontendValidation(l.gateway.object, l.port.Number); validation != nil {
		reporter{c: c, key: l.owner}.warn(l.field, "spec.tls.frontend is for HTTPS listeners alone, so this one admits clients without a certificate",
			"pass TLS through, and check clients in the backend")
	}
}

func (l *listener) readClientValidation(c *translate.Context) {
	validation, _ := frontendValidation(l.gateway.object, l.port.Number)
	if validation == nil {
		return
	}
	l.clients = clientValidation{authoritiesUnit{l.gateway.key, l.port.Number}, validation.Mode != gatewayv1.AllowInsecureFallback}
	bundle := translate.Read(c, l.clients.authorities)
	if l.owner != l.gateway.key {
		bundle.problem = bundle.problem.at(l.field)
	}
	l.badReference = cmp.Or(bundle.problem, l.badReference)
	if bundle.pem == "" {
		l.rejected = unresolved(gatewayv1.ListenerReasonNoValidCACertificate, l.field, "correct the Gateway's spec.tls.frontend", "there is no authority to check its clients against")
	}
}

func frontendValidation(object *gatewayv1.Gateway, port uint16) (*gatewayv1.FrontendTLSValidation, finding.Field) {
	if object.Spec.TLS == nil || object.Spec.TLS.Frontend == nil {
		return nil, ""
	}
	frontend := object.Spec.TLS.Frontend
	if i := slices.IndexFunc(frontend.PerPort, func(p gatewayv1.TLSPortConfig) bool { return p.Port == int32(port) }); i >= 0 {
		return frontend.PerPort[i].TLS.Validation, finding.Field("spec.tls.frontend.perPort").Index(i).Child("tls.validation")
	}
	return frontend.Default.Validation, "spec.tls.frontend.default.validation"
}

// readKeyPair returns the key of a Secret with a certificate that the owner may use, or else why not.
func readKeyPair(c *translate.Context, owner translate.Key, ref gatewayv1.SecretObjectReference, field finding.Field, reason string) (translate.Key, problem) {
	to := refer(ref.Group, ref.Kind, ref.Namespace, ref.Name, core(translate.Secret, owner.Namespace))
	p := checkGrant(c, owner, to.Key, field)
	switch {
	case !p.none():
	case !to.isCore(translate.Secret):
		p = invalid(reason, field, "name a Secret", "a certificate cannot come from a %s", to.qualifiedKind())
	default:
		if p = translate.Read(c, keyPairCheck(to.Key)).at(field); p.none() {
			return to.Key, p
		}
		p.reason = reason
	}
	return translate.Key{}, p
}

type keyPair struct {
	chain, key []byte
	leaf       *x509.Certificate
	err        error
}

// keyPairUnit parses a Secret.
type keyPairUnit translate.Key

func (u keyPairUnit) Translate(c *translate.Context) *keyPair {
	secret, err := translate.Get[*corev1.Secret](c, translate.Key(u))
	if err != nil {
		return &keyPair{err: err}
	}
	pair := &keyPair{chain: secret.Data[corev1.TLSCertKey], key: secret.Data[corev1.TLSPrivateKeyKey]}
	parsed, err := tls.X509KeyPair(pair.chain, pair.key)
	pair.leaf, pair.err = parsed.Leaf, err
	return pair
}

// keyPairCheck says only whether a Secret is usable, so that a renewal translates no route again.
type keyPairCheck translate.Key

func (u keyPairCheck) Translate(c *translate.Context) problem {
	if err := translate.Read(c, keyPairUnit(u)).err; err != nil {
		return unreadable(gatewayv1.ListenerReasonInvalidCertificateRef, "", translate.Key(u), err)
	}
	return problem{}
}

// sentKeyPair publishes a Secret to one group of proxies.
type sentKeyPair struct {
	group  string
	secret translate.Key
}

func (u sentKeyPair) name() string { return u.secret.Namespace + "/" + u.secret.Name + "/gateway" }

func (u sentKeyPair) Translate(c *translate.Context) struct{} {
	if pair := translate.Read(c, keyPairUnit(u.secret)); pair.err == nil {
		c.Publish(&model.Secret{Group: u.group, Name: u.name(), Certificate: pair.chain, PrivateKey: pair.key})
	}
	return struct{}{}
}

func sendKeyPair(c *translate.Context, group string, secret translate.Key) string {
	unit := sentKeyPair{group, secret}
	translate.Keep(c, unit)
	return unit.name()
}
