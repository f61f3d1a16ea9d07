package nginx_test

import (
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx"
)

func TestPolicy(t *testing.T) {
	const rule = "shop.test Prefix / web"
	noValidation := func(o *translate.Options) { o.EnableAnnotationValidation = false }
	for name, test := range map[string]struct {
		adjust              func(*translate.Options)
		config, annotations Values
		lines               []string
		status              int
		severity            finding.Severity
		says                string
	}{
		"above the level": {config: Values{"annotations-risk-level": "medium"}, annotations: Values{"server-alias": "a.test"},
			status: 503, severity: finding.Invalid, says: "its risk is High and the controller allows Medium"},
		"an unknown level": {config: Values{"annotations-risk-level": "Any"}, annotations: Values{"proxy-body-size": "1m"},
			status: 503, severity: finding.Invalid, says: `"Low" applies`},
		"an alias has a risk too": {config: Values{"annotations-risk-level": "Low"}, annotations: Values{"whitelist-source-range": "127.0.0.1"},
			status: 503, severity: finding.Invalid, says: "its risk is Medium"},
		"a snippet by default": {annotations: Values{"modsecurity-snippet": "SecRuleEngine On"},
			status: 503, severity: finding.Invalid, says: "allow-snippet-annotations to true"},
		"a snippet at Critical": {config: Values{"annotations-risk-level": "Critical"}, annotations: Values{"modsecurity-snippet": "nonsense"},
			status: 200, severity: finding.Warning, says: "served without this one"},
		"a blocked word": {config: Values{"annotation-value-word-blocklist": "lua, root"}, annotations: Values{"anything": "/root"},
			status: 503, severity: finding.Invalid, says: `contains "root"`},
		"a mistyped name": {annotations: Values{"rewrite-targt": "/x"},
			status: 200, severity: finding.Warning, says: "did you mean rewrite-target?"},
		"a mistyped prefix": {annotations: Values{"nginx.ingress.kubernets.io/app-root": "/x"},
			status: 200, severity: finding.Warning, says: "rename it to nginx.ingress.kubernetes.io/app-root"},
		"a mistyped key": {config: Values{"use-gzp": "true"},
			status: 200, severity: finding.Warning, says: "did you mean use-gzip?"},
		"a value that falls back": {config: Values{"proxy-read-timeout": "30"}, annotations: Values{"proxy-read-timeout": "60s"},
			status: 200, severity: finding.Warning, says: `"60s" is not a whole number, so "30" applies`},
		"a key that falls back": {config: Values{"keep-alive": "75s"},
			status: 200, severity: finding.Invalid, says: `so "75" applies`},
		"not needed": {config: Values{"worker-processes": "4"},
			status: 200, severity: finding.Note, says: "it is not needed: the proxy is one process"},
		"not supported": {annotations: Values{"ssl-prefer-server-ciphers": "false"},
			status: 200, severity: finding.Warning, says: "not supported"},
		"another prefix": {adjust: func(o *translate.Options) { o.AnnotationsPrefix = "example.com" },
			annotations: Values{"example.com/permanent-redirect": "http://a.test/$host", "denylist-source-range": "bad"},
			status:      301, severity: finding.Note, says: "ingress-nginx 1.12 and later reject"},
		"validation off": {adjust: noValidation, annotations: Values{"permanent-redirect": "http://a.test/#top", "load-balance": "ip_hash"},
			status: 301, severity: finding.Warning, says: `"round_robin" applies`},
		"validation off spares no protection": {adjust: noValidation, annotations: Values{"limit-rps": "ten"},
			status: 503, severity: finding.Invalid, says: "limit-rps"},
		"deep inspection": {lines: []string{"shop.test Prefix /etc/passwd web"},
			status: 503, severity: finding.Invalid, says: "looks like an nginx directive or a system file"},
		"no deep inspection": {adjust: func(o *translate.Options) { o.DeepInspect = false }, lines: []string{"shop.test Prefix /etc/passwd/ web"},
			status: 200, severity: finding.Note, says: "ends in a slash"},
		"no catch-all": {adjust: func(o *translate.Options) { o.DisableCatchAll = true }, lines: []string{"default web"},
			status: 503, severity: finding.Invalid, says: "--disable-catch-all"},
		"a bad pattern": {annotations: Values{"use-regex": "true"}, lines: []string{"shop.test ImplementationSpecific /(a web"},
			status: 503, severity: finding.Invalid, says: "not a regular expression"},
		"a long path": {annotations: Values{"use-regex": "true"}, lines: []string{"shop.test Prefix /" + strings.Repeat("(", 5000) + " web"},
			status: 503, severity: finding.Invalid, says: "longer than 2046 bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			s := echoSite(t, []string{"web"}, func(o *translate.Options) {
				if test.adjust != nil {
					test.adjust(o)
				}
			})
			s.Configure(test.config)
			s.Ingress("shop", test.annotations, append(test.lines, rule)...)
			s.WantStatus(test.status, "http://shop.test/")
			s.WantStatus(http.StatusNotFound, "http://unknown.test/")
			s.WantFinding(test.severity, test.says)
		})
	}
}

func TestAdmission(t *testing.T) {
	source := translate.NewMemory(translate.Secret)
	stored := ingresstest.Ingress("other/stored", nil, "shop.test Prefix /cart web")
	canary := ingresstest.Ingress("other/canary", Values{"canary": "true"}, "shop.test Prefix /cart next")
	stored.CreationTimestamp, canary.CreationTimestamp = ingresstest.Minute(5), ingresstest.Minute(5)
	settings := &corev1.ConfigMap{Data: Values{"annotations-risk-level": "Critical"}}
	settings.Namespace, settings.Name = ingresstest.Namespace, "controller"
	for _, object := range []translate.Object{stored, canary, settings, ingresstest.Service("web"), ingresstest.Service("other/web")} {
		source.Put(object)
	}
	older := ingresstest.Ingress("shop", nil, "shop.test Prefix /cart web")
	older.CreationTimestamp = ingresstest.Minute(1)
	badSettings := settings.DeepCopy()
	badSettings.Data = Values{"hsts": "yes"}

	for name, test := range map[string]struct {
		object  translate.Object
		invalid string
	}{
		"a new path":            {ingresstest.Ingress("shop", nil, "shop.test Prefix /new web", "tls unfetched shop.test"), ""},
		"an unfetched Secret":   {ingresstest.Ingress("shop", Values{"proxy-ssl-secret": "default/ca"}, "a.test Prefix / web"), ""},
		"the stored one again":  {stored, ""},
		"a repeated path":       {ingresstest.Ingress("shop", nil, "shop.test Prefix /cart web"), "Ingress other/stored also has"},
		"of another type":       {ingresstest.Ingress("shop", nil, "shop.test Exact /cart web"), "Ingress other/stored also has"},
		"from an older Ingress": {older, "Ingress other/stored also has"},
		"a second canary":       {ingresstest.Ingress("shop", Values{"canary": "true"}, "shop.test Prefix /cart web"), "Ingress other/canary also has"},
		"a pattern as a Prefix": {ingresstest.Ingress("shop", Values{"use-regex": "true"}, "a.test Prefix /a(.*) web"), "set pathType to ImplementationSpecific"},
		"a dot in an Exact":     {ingresstest.Ingress("shop", nil, "a.test Exact /.well-known/a_b web"), ""},
		"a snippet":             {ingresstest.Ingress("shop", Values{"modsecurity-snippet": "x"}, "a.test Prefix / web"), "snippets are not allowed"},
		"a bad setting":         {badSettings, `"yes" is not a boolean`},
	} {
		judgement := translate.Judge(source, ingresstest.Options(), test.object, nginx.Translator{})
		var grave []string
		for _, f := range judgement.Findings {
			if f.Severity.Compare(finding.Unresolved) >= 0 {
				grave = append(grave, f.String())
			}
		}
		if text := strings.Join(grave, "\n"); !judgement.Ours || (text == "") != (test.invalid == "") || !strings.Contains(text, test.invalid) {
			t.Errorf("%s: ours is %t with %q, want %q", name, judgement.Ours, text, test.invalid)
		}
	}
}
