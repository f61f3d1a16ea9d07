package nginx

import (
	"errors"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/waf"
	"lintel.dev/lintel/pkg/internal/filter/waf/ruleset"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	enableWAF = &option[bool]{
		name: "enable-modsecurity", in: both, kind: value.Bool, fallback: "false",
		doc: "Runs ModSecurity rules, with Coraza. They only detect unless a `modsecurity-snippet` says `SecRuleEngine On`.",
	}
	routeCoreRules = &option[bool]{
		name: "enable-owasp-core-rules", in: annotation, kind: value.Bool, fallback: "false",
		doc: "Adds the built-in OWASP core rule set.",
	}
	routeRules = &option[string]{
		name: "modsecurity-snippet", in: annotation, kind: secLang, risk: critical, onError: closeRoutes,
		doc: "Rules that run before the global ones. Where the WAF is not global, they replace the recommended settings.",
	}
	wafTransactionID = &option[model.Template]{
		name: "modsecurity-transaction-id", in: annotation, kind: value.Template, risk: high, chars: variableChars,
		doc: "Identifies a request in the WAF's logs, in place of its X-Request-ID.",
	}
	globalCoreRules = &option[bool]{
		name: "enable-owasp-modsecurity-crs", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Adds the built-in OWASP core rule set on every path. It needs `enable-modsecurity` in the ConfigMap.",
	}
	globalRules = &option[string]{
		name: "modsecurity-snippet", in: configMap, kind: secLang, onError: closeRoutes,
		doc: "Rules for every path, in place of the recommended settings. They need `enable-modsecurity` in the ConfigMap.",
	}
)

// secLang undoes the escapes of the nginx string that ingress-nginx puts rules in.
var secLang = value.Refine(value.Raw, "ModSecurity rules", "ModSecurity directives", func(text string) (string, error) {
	return strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`).Replace(text), nil
})

var wafFeature = feature{
	title:    "Web application firewall",
	protects: true,
	options:  []declaration{enableWAF, routeCoreRules, routeRules, wafTransactionID, globalCoreRules, globalRules},
	settings: readGlobalRules,
	ingress:  readRouteRules,
	route: func(r *route) {
		config, own := recall[waf.Config](r.ingress.notes)
		if !own {
			config, _ = recall[waf.Config](r.config.notes)
		}
		if enableWAF.get(r) {
			r.filters.add(config)
		}
	},
}

// readGlobalRules leaves a waf.Config in the notes if the WAF is on for every path.
func readGlobalRules(s *settings) {
	snippet := globalRules.get(s)
	if !enableWAF.get(s) {
		if snippet != "" {
			s.report(globalRules.on(s).warning("it has no effect without "+enableWAF.name, "set that, or remove this"))
		}
		if globalCoreRules.get(s) {
			s.report(globalCoreRules.on(s).warning("it has no effect without "+enableWAF.name, "set that, or remove this"))
		}
		return
	}
	source := ruleset.Source{Global: withCoreRules(snippet, globalCoreRules.get(s))}
	if snippet == "" {
		source.Global = withCoreRules(ruleset.IncludeRecommended, globalCoreRules.get(s))
		s.report(enableWAF.on(s).note(onlyDetects))
	} else {
		checkRules(s.step, source, globalRules.on(s), func(f finding.Finding) {
			s.close(f)
			source.Global = refuseAll
		})
	}
	remember(&s.notes, waf.Config{Rules: source})
}

func readRouteRules(in *ingress) {
	if !enableWAF.get(in) {
		warnIdle(in, "while "+enableWAF.name+" is not true", routeCoreRules, routeRules, wafTransactionID)
		return
	}
	config, global := recall[waf.Config](in.config.notes)
	text, own := routeRules.lookup(in)
	if !own && !global {
		text = ruleset.IncludeRecommended
		in.report(enableWAF.on(in).note(onlyDetects))
	}
	config.Rules.Route = withCoreRules(text, routeCoreRules.get(in) && (!global || !globalCoreRules.get(in)))
	config.TransactionID = wafTransactionID.get(in)
	if own {
		checkRules(in.step, config.Rules, routeRules.on(in), in.close)
	}
	remember(&in.notes, config)
}

const (
	onlyDetects = "the WAF only logs, and blocks nothing unless a modsecurity-snippet says SecRuleEngine On"
	// refuseAll stands in for broken global rules, on the routes that belong to no Ingress.
	refuseAll = "SecRuleEngine On\nSecAction id:2147483647,phase:1,deny,status:503,nolog"
)

func withCoreRules(text string, wanted bool) string {
	if !wanted {
		return text
	}
	return text + "\n\n" + ruleset.IncludeCoreRules
}

// checkRules reports on the most specific text of a source, which stands at a place.
func checkRules(s step, source ruleset.Source, at place, closeRoutes func(finding.Finding)) {
	global := source.Route == ""
	report := translate.Read(s.c, compiledRules(source))
	fault, faulty := errors.AsType[*ruleset.DirectiveError](report.err)
	switch {
	case faulty && fault.Global == global:
		closeRoutes(at.atLine(fault.Line).invalid(fault.Message, "correct or remove the directive"))
	case faulty:
		closeRoutes(at.unresolved("together with the controller's rules it fails at "+fault.Error(), "give each rule an id of its own"))
	case report.err != nil:
		s.report(at.warning("the rules could not be checked here: "+report.err.Error(), "give this program a writable temporary directory"))
	case !report.enforcing:
		s.report(at.note(onlyDetects))
	}
	for _, remark := range report.remarks {
		if remark.Global == global {
			s.report(at.atLine(remark.Line).note(remark.Message))
		}
	}
}

// compiledRules is the unit that tries a rule set out, once for all Ingresses that have it.
type compiledRules ruleset.Source

type rulesReport struct {
	err       error
	remarks   []ruleset.Remark
	enforcing bool
}

func (source compiledRules) Translate(*translate.Context) *rulesReport {
	set, err := ruleset.Source(source).Compile()
	if err != nil {
		return &rulesReport{err: err}
	}
	return &rulesReport{err: set.Close(), remarks: set.Remarks, enforcing: set.Enforcing}
}
