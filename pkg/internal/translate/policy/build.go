package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	edge "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/filter/clientcert"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

// built is one version of a policy, translated.
type built struct {
	key translate.Key
	// object has its defaults.
	object   *edge.RoutePolicy
	features []*feature
	// closed is why it cannot be used. Its features then have only their names.
	closed string
}

// policyUnit builds a policy. Its result is nil for one that is absent.
type policyUnit translate.Key

func (u policyUnit) Translate(c *translate.Context) *built {
	key := translate.Key(u)
	stored, err := translate.Get[*edge.RoutePolicy](c, key)
	if err != nil {
		return nil
	}
	p := &built{key: key, object: stored.DeepCopy()}
	p.object.SetDefaults(context.Background())
	b := &builder{c: c, policy: p}
	faults := p.object.Validate(context.Background())
	for _, fault := range faults.WrappedErrors() {
		for _, path := range fault.Paths {
			b.close(finding.Finding{Field: finding.Field(path), Severity: finding.Invalid, Message: fault.Message, Fix: fault.Details})
		}
	}
	b.valid = faults == nil
	s := &p.object.Spec
	add(b, "ipRules", s.IPRules, b.ipRules)
	add(b, "basicAuth", s.BasicAuth, b.basicAuth)
	add(b, "externalAuth", s.ExternalAuth, b.externalAuth)
	add(b, "apiKey", s.APIKey, b.apiKey)
	add(b, "jwt", s.JWT, b.jwt)
	add(b, "oidc", s.OIDC, b.oidc)
	add(b, "waf", s.WAF, b.waf)
	add(b, "rateLimit", s.RateLimit, b.rateLimit)
	add(b, "bodyLimit", s.BodyLimit, b.bodyLimit)
	add(b, "compression", s.Compression, b.compression)
	add(b, "circuitBreaker", s.CircuitBreaker, b.circuitBreaker)
	add(b, "healthCheck", s.HealthCheck, b.healthCheck)
	if p.closed != "" {
		for _, f := range p.features {
			*f = feature{name: f.name}
		}
	}
	return p
}

// builder has a method for each feature, which fills in out. After a fault it
// goes on with empty values, so that one run reports all.
type builder struct {
	c      *translate.Context
	policy *built
	valid  bool
	out    *feature
}

func add[T any](b *builder, name string, spec *T, build func(*T)) {
	if spec == nil {
		return
	}
	b.out = &feature{name: name}
	b.policy.features = append(b.policy.features, b.out)
	if b.valid {
		build(spec)
	}
}

func (b *builder) field(path string) finding.Field {
	return finding.Field("spec").Child(b.out.name).Child(path)
}

func (b *builder) report(f finding.Finding) {
	f.Object = b.policy.key
	b.c.Report(f)
}

func (b *builder) close(f finding.Finding) {
	b.policy.closed = cmp.Or(b.policy.closed, fmt.Sprintf("%s: %s: %s", b.policy.key, f.Field, f.Message))
	f.Effect, f.Message = finding.Closed, f.Message+", so the policy's routes answer 503"
	b.report(f)
}

// unusable closes the policy because of an object that it refers to.
func (b *builder) unusable(path, kind string, ref edge.Reference, cause error) {
	if errors.Is(cause, translate.ErrPending) {
		b.policy.closed = cmp.Or(b.policy.closed, cause.Error())
		return
	}
	key := translate.Key{Kind: kind, Namespace: b.policy.key.Namespace, Name: ref.Name}
	f := finding.Finding{Field: b.field(path), Severity: finding.Unresolved, Message: fmt.Sprintf("%s cannot be used: %v", key, cause), Fix: "correct the " + kind}
	if errors.Is(cause, translate.ErrNotFound) {
		f.Message, f.Fix = key.String()+" does not exist", "create it, or correct the name"
	}
	b.close(f)
}

// secret hands the data of the feature's secretRef to use, whose errors must not quote it.
func (b *builder) secret(path string, ref edge.Reference, use func(data map[string][]byte) error) {
	object, err := translate.Get[*corev1.Secret](b.c, translate.Key{Kind: translate.Secret, Namespace: b.policy.key.Namespace, Name: ref.Name})
	if err == nil {
		err = use(object.Data)
	}
	if err != nil {
		b.unusable(path, translate.Secret, ref, err)
	}
}

// configMap is secret for one key of a ConfigMap.
func (b *builder) configMap(path string, ref edge.Reference, key string, use func(text []byte) error) {
	object, err := translate.Get[*corev1.ConfigMap](b.c, translate.Key{Kind: translate.ConfigMap, Namespace: b.policy.key.Namespace, Name: ref.Name})
	switch {
	case err != nil:
	case object.Data[key] == "":
		err = missingKey(key)
	default:
		err = use([]byte(object.Data[key]))
	}
	if err != nil {
		b.unusable(path, translate.ConfigMap, ref, err)
	}
}

func missingKey(key string) error { return fmt.Errorf("it has no key %q", key) }

// send gives the proxy a Secret, and returns its name.
func (b *builder) send(purpose string, secret model.Secret) string {
	secret.Name = strings.Join([]string{translate.RoutePolicy, b.policy.key.Namespace, b.policy.key.Name, b.out.name, purpose}, "/")
	b.out.secrets = append(b.out.secrets, secret)
	return secret.Name
}

// authorities returns the PEM certificates of a caRef, which may be nil.
func (b *builder) authorities(path string, ref *edge.Reference) (certificates []byte) {
	if ref != nil {
		b.configMap(path, *ref, "ca.crt", func(text []byte) error {
			certificates = clientcert.OnlyCertificates(text)
			_, err := clientcert.ParseTrust(certificates, nil)
			return err
		})
	}
	return certificates
}

// trust returns the name of a Secret with the authorities of a caRef, or "" for the system's.
func (b *builder) trust(path string, ref *edge.Reference) string {
	if ref == nil {
		return ""
	}
	return b.send("authorities", model.Secret{Authorities: b.authorities(path, ref)})
}
