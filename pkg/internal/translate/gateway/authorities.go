package gateway

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

const authoritiesKey = "ca.crt"

// authoritiesUnit gathers the CA certificates of a BackendTLSPolicy, or of one port of a Gateway.
type authoritiesUnit struct {
	owner translate.Key
	port  uint16
}

// authorities are the certificates of the good references, and the first fault among the others.
type authorities struct {
	pem     string
	problem problem
}

func (u authoritiesUnit) Translate(c *translate.Context) authorities {
	refs, field, badKind := u.references(c)
	var bundle authorities
	for i, ref := range refs {
		at := field.Child("caCertificateRefs").Index(i)
		p := checkGrant(c, u.owner, ref.Key, at)
		if !ref.isCore(translate.ConfigMap, translate.Secret) {
			p = invalid(badKind, at, "name a ConfigMap or a Secret", "authorities cannot come from a %s", ref.qualifiedKind())
		}
		if p.none() {
			if pem, err := readAuthorities(c, ref.Key); err == nil {
				bundle.pem += pem + "\n"
			} else {
				p = unreadable(gatewayv1.ListenerReasonInvalidCACertificateRef, at, ref.Key, err)
			}
		}
		bundle.problem = cmp.Or(bundle.problem, p)
	}
	return bundle
}

func (u authoritiesUnit) references(c *translate.Context) (refs []reference, field finding.Field, badKind string) {
	local := core("", u.owner.Namespace)
	if u.owner.Kind == translate.BackendTLSPolicy {
		if policy, err := translate.Get[*gatewayv1.BackendTLSPolicy](c, u.owner); err == nil {
			for _, ref := range policy.Spec.Validation.CACertificateRefs {
				refs = append(refs, refer(&ref.Group, &ref.Kind, nil, ref.Name, local))
			}
		}
		return refs, "spec.validation", string(gatewayv1.BackendTLSPolicyReasonInvalidKind)
	}
	object, err := translate.Get[*gatewayv1.Gateway](c, u.owner)
	if err != nil {
		return nil, "", ""
	}
	validation, field := frontendValidation(object, u.port)
	if validation != nil {
		for _, ref := range validation.CACertificateRefs {
			refs = append(refs, refer(&ref.Group, &ref.Kind, ref.Namespace, ref.Name, local))
		}
	}
	return refs, field, string(gatewayv1.ListenerReasonInvalidCACertificateKind)
}

func readAuthorities(c *translate.Context, key translate.Key) (string, error) {
	object, err := translate.Get[translate.Object](c, key)
	if err != nil {
		return "", err
	}
	var pem string
	switch object := object.(type) {
	case *corev1.ConfigMap:
		pem = object.Data[authoritiesKey]
	case *corev1.Secret:
		pem = string(object.Data[authoritiesKey])
	}
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(pem)) {
		return "", errors.New(authoritiesKey + " holds no certificate")
	}
	return pem, nil
}

// sentAuthorities publishes them to one group of proxies.
type sentAuthorities struct {
	group string
	from  authoritiesUnit
}

func (u sentAuthorities) name() string {
	return fmt.Sprintf("%s/%s/%s-authorities-%d", u.from.owner.Namespace, u.from.owner.Name, u.from.owner.Kind, u.from.port)
}

func (u sentAuthorities) Translate(c *translate.Context) struct{} {
	c.Publish(&model.Secret{Group: u.group, Name: u.name(), Authorities: []byte(translate.Read(c, u.from).pem)})
	return struct{}{}
}

func sendAuthorities(c *translate.Context, group string, from authoritiesUnit) string {
	unit := sentAuthorities{group, from}
	translate.Keep(c, unit)
	return unit.name()
}
