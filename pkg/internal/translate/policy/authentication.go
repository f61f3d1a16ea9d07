package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"

	edge "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/filter/access"
	"lintel.dev/lintel/pkg/internal/filter/access/external"
	"lintel.dev/lintel/pkg/internal/filter/access/password"
	"lintel.dev/lintel/pkg/internal/filter/apikey"
	"lintel.dev/lintel/pkg/internal/filter/claims"
	"lintel.dev/lintel/pkg/internal/filter/jwt"
	"lintel.dev/lintel/pkg/internal/filter/oidc"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
)

const (
	minAPIKeyBytes     = 16
	minSessionKeyBytes = 32
)

func (b *builder) ipRules(spec *edge.IPRules) {
	rules := &b.out.guards.Addresses
	for i, text := range slices.Concat(spec.Deny, spec.Allow) {
		network, _ := edge.ParseNetwork(text)
		*rules = append(*rules, access.AddressRule{Allow: i >= len(spec.Deny), Network: network})
	}
	if len(spec.Allow) > 0 {
		*rules = append(*rules, access.AddressRule{})
	}
}

func (b *builder) basicAuth(spec *edge.BasicAuth) {
	b.secret("secretRef", spec.SecretRef, func(data map[string][]byte) error {
		file, found := data["auth"]
		if !found {
			return missingKey("auth")
		}
		config := &password.Config{Scheme: password.Basic, Realm: spec.Realm, Secret: b.send("passwords", model.Secret{Opaque: file})}
		b.out.guards.Password = config
		if _, problems := config.Inspect(file); len(problems) > 0 {
			b.report(finding.Finding{
				Field: b.field("secretRef"), Severity: finding.Warning, Fix: "write it with htpasswd -B",
				Message: fmt.Sprintf("line %d of the Secret, of %d such, admits nobody: %v", problems[0].Line, len(problems), problems[0].Err),
			})
		}
		return nil
	})
}

func (b *builder) externalAuth(spec *edge.ExternalAuth) {
	variable := func(name string) model.Template { return model.Template{{Variable: name}} }
	scheme, host, target := variable("pass_access_scheme"), variable("best_http_host"), variable("request_uri")
	b.out.guards.External = &external.Config{
		URL: model.Literal(spec.URL), ResponseHeaders: spec.ResponseHeaders, AlwaysSetCookie: true,
		Transport: model.Transport{
			TLS: &model.BackendTLS{Secret: b.trust("caRef", spec.CARef), Verify: true, SendName: true}, TotalTimeout: spec.Timeout.Duration,
		},
		// Services read one family or the other, and a client must be able to forge neither.
		Headers: []model.NamedValue{
			{Name: "X-Original-URL", Value: slices.Concat(scheme, model.Literal("://"), host, target)},
			{Name: "X-Original-URI", Value: target}, {Name: "X-Original-Method", Value: variable("request_method")},
			{Name: "X-Forwarded-Uri", Value: target}, {Name: "X-Forwarded-Method", Value: variable("request_method")},
			{Name: "X-Forwarded-Proto", Value: scheme}, {Name: "X-Forwarded-Host", Value: host},
			{Name: "X-Forwarded-For", Value: variable("remote_addr")}, {Name: "X-Real-IP", Value: variable("remote_addr")},
			{Name: "X-Request-ID", Value: variable("req_id")},
		},
	}
}

func (b *builder) apiKey(spec *edge.APIKey) {
	b.secret("secretRef", spec.SecretRef, func(data map[string][]byte) error {
		holders := apikey.Holders{}
		for _, holder := range slices.Sorted(maps.Keys(data)) {
			key := bytes.TrimSpace(data[holder])
			if len(key) < minAPIKeyBytes {
				return fmt.Errorf("the key of %q is shorter than %d characters", holder, minAPIKeyBytes)
			}
			if other, taken := holders[apikey.Digest(key)]; taken {
				return fmt.Errorf("%q and %q have the same key", other, holder)
			}
			holders[apikey.Digest(key)] = holder
		}
		encoded, err := json.Marshal(holders)
		config := apikey.Config{Header: spec.Header, Secret: b.send("holders", model.Secret{Opaque: encoded})}
		if spec.ClientHeader != "" {
			config.Claims = []claims.Header{{Claim: "sub", Name: spec.ClientHeader}}
		}
		b.use(config)
		return err
	})
}

func (b *builder) jwt(spec *edge.JWT) {
	config := jwt.Config{
		Rules: jwt.Rules{Issuer: spec.Issuer, Audiences: spec.Audiences}, Claims: claimHeaders(spec.ClaimHeaders),
		KeysURL: spec.JWKS.URL, Authorities: b.trust("jwks.caRef", spec.JWKS.CARef),
	}
	for _, name := range spec.Algorithms {
		config.Algorithms = append(config.Algorithms, jose.SignatureAlgorithm(name))
	}
	b.warnIfPlain("jwks.url", spec.JWKS.URL)
	if ref := spec.JWKS.ConfigMapRef; ref != nil {
		b.configMap("jwks.configMapRef", *ref, "jwks", func(text []byte) error {
			keys, err := jwt.ParseKeys(text)
			if err == nil {
				text, err = keys.MarshalJSON()
				config.Keys = string(text)
			}
			return err
		})
	}
	b.use(config)
}

func (b *builder) oidc(spec *edge.OIDC) {
	config := oidc.Config{
		Realm: b.policy.key.String(), Issuer: spec.Issuer, ClientID: spec.ClientID, Authorities: b.trust("caRef", spec.CARef),
		Scopes: spec.Scopes, CallbackPath: spec.CallbackPath, LogoutPath: spec.LogoutPath, Claims: claimHeaders(spec.ClaimHeaders),
	}
	b.warnIfPlain("issuer", spec.Issuer)
	b.secret("secretRef", spec.SecretRef, func(data map[string][]byte) error {
		credentials := oidc.Credentials{ClientSecret: bytes.TrimSpace(data["client-secret"]), SessionKey: data["session-key"]}
		switch {
		case len(credentials.ClientSecret) == 0:
			return missingKey("client-secret")
		case len(credentials.SessionKey) < minSessionKeyBytes:
			return errors.New(`its "session-key" is missing, or shorter than 32 bytes`)
		}
		encoded, err := json.Marshal(credentials) //nolint:gosec // it goes into a Secret
		config.Secret = b.send("credentials", model.Secret{Opaque: encoded})
		return err
	})
	b.use(config)
}

func (b *builder) use(config model.FilterConfig) { b.out.filters = append(b.out.filters, config) }

func (b *builder) warnIfPlain(path, url string) {
	if strings.HasPrefix(strings.ToLower(url), "http:") {
		b.report(finding.Finding{
			Field: b.field(path), Severity: finding.Warning, Message: "whoever can alter this plain HTTP traffic can forge tokens", Fix: "use https",
		})
	}
}

func claimHeaders(specs []edge.ClaimHeader) (headers []claims.Header) {
	for _, spec := range specs {
		headers = append(headers, claims.Header{Claim: spec.Claim, Name: spec.Header})
	}
	return headers
}
