package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	edge "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/filter/bodylimit"
	"lintel.dev/lintel/pkg/internal/filter/breaker"
	"lintel.dev/lintel/pkg/internal/filter/claims"
	"lintel.dev/lintel/pkg/internal/filter/compress"
	"lintel.dev/lintel/pkg/internal/filter/ratelimit"
	"lintel.dev/lintel/pkg/internal/filter/waf"
	"lintel.dev/lintel/pkg/internal/filter/waf/ruleset"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

func (b *builder) waf(spec *edge.WAF) {
	source := ruleset.Source{Route: spec.Rules, Global: ruleset.IncludeRecommended}
	if spec.Mode == edge.WAFBlock {
		source.Global += "\nSecRuleEngine On"
	}
	if *spec.CoreRules {
		source.Global += "\n" + ruleset.IncludeCoreRules
	}
	b.use(waf.Config{Rules: source})
	if spec.Rules == "" {
		return
	}
	report, at := translate.Read(b.c, compiledRules(source)), b.field("rules")
	switch fault, faulty := errors.AsType[*ruleset.DirectiveError](report.err); {
	case faulty && fault.Global:
		b.close(finding.Finding{Field: at, Severity: finding.Invalid, Message: "they clash with the built-in rules: " + fault.Message, Fix: "use ids under 100000"})
	case faulty:
		b.close(finding.Finding{Field: at, Line: fault.Line, Severity: finding.Invalid, Message: fault.Message, Fix: "correct or remove the directive"})
	case report.err != nil:
		b.report(finding.Finding{Field: at, Severity: finding.Warning, Message: "the rules could not be checked here: " + report.err.Error()})
	}
	for _, remark := range report.remarks {
		b.report(finding.Finding{Field: at, Line: remark.Line, Severity: finding.Note, Message: remark.Message})
	}
}

// compiledRules is the unit that tries a rule set out, so that a renewed Secret does not repeat that.
type compiledRules ruleset.Source

type rulesReport struct {
	err     error
	remarks []ruleset.Remark
}

func (source compiledRules) Translate(*translate.Context) *rulesReport {
	set, err := ruleset.Source(source).Compile()
	if err != nil {
		return &rulesReport{err: err}
	}
	return &rulesReport{set.Close(), set.Remarks}
}

func (b *builder) rateLimit(spec *edge.RateLimit) {
	redis := b.redis(spec.Redis)
	early, late := ratelimit.Quota{Redis: redis}, ratelimit.Quota{Redis: redis}
	for i, limit := range spec.Limits {
		quota, client := &early, model.Part{Variable: "binary_remote_addr"}
		switch {
		case limit.Header != "":
			client = model.Part{Variable: "http_" + strings.ToLower(limit.Header)}
		case limit.Claim != "":
			quota, client = &late, claims.Variable(limit.Claim)
		}
		ahead := int(*cmp.Or(limit.Burst, &limit.Requests)) - 1
		quota.Rates = append(quota.Rates, ratelimit.Rate{
			Limit: ratelimit.Limit{
				Zone: fmt.Sprintf("%s/%s/%d/%d-per-%v", b.policy.key.Namespace, b.policy.key.Name, i, limit.Requests, limit.Per.Duration),
				// With text before it the key is never empty, which would exempt the request.
				Key: model.Template{{Text: "="}, client}, Status: http.StatusTooManyRequests,
			},
			Requests: int(limit.Requests), Per: limit.Per.Duration, Burst: ahead, Undelayed: ahead,
		})
	}
	if len(early.Rates) > 0 {
		b.use(early)
	}
	if len(late.Rates) > 0 {
		b.use(ratelimit.ClaimQuota{Quota: late})
	}
}

func (b *builder) redis(spec *edge.Redis) *ratelimit.Redis {
	if spec == nil {
		return nil
	}
	redis := &ratelimit.Redis{
		Address: spec.Address, TLS: spec.TLS, Timeout: spec.Timeout.Duration,
		OnFailure: ratelimit.FailureMode(spec.OnFailure), AllowLocal: b.c.Options().AllowLocalTargets,
	}
	secret := model.Secret{Authorities: b.authorities("redis.caRef", spec.CARef)}
	if spec.SecretRef != nil {
		b.secret("redis.secretRef", *spec.SecretRef, func(data map[string][]byte) error {
			redis.Username, secret.Opaque = string(bytes.TrimSpace(data["username"])), bytes.TrimSpace(data["password"])
			if len(secret.Opaque) == 0 {
				return missingKey("password")
			}
			return nil
		})
	}
	redis.Secret = b.send("redis", secret)
	return redis
}

func (b *builder) bodyLimit(size *resource.Quantity) { b.use(bodylimit.Config{MaxBytes: size.Value()}) }

func (b *builder) compression(spec *edge.Compression) {
	// These levels are cheap enough for every response.
	coding := func(level int) *compress.Coding {
		return &compress.Coding{Level: level, MinLength: int64(*spec.MinBytes), Types: spec.Types}
	}
	b.use(compress.Config{Gzip: coding(5), Brotli: coding(4)})
}

func (b *builder) circuitBreaker(spec *edge.CircuitBreaker) {
	b.out.breaker = &breaker.Config{
		Owner: b.policy.key.String(), Failures: int(*spec.Failures), OpenFor: spec.OpenFor.Duration, MaxPending: int(spec.MaxPending),
	}
}

func (b *builder) healthCheck(spec *edge.HealthCheck) {
	b.out.check = Check{spec.Path, spec.Interval.Duration, spec.Timeout.Duration, int(*spec.Failures), int(*spec.Successes)}
}
