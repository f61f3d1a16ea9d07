package nginx

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	riskLevel = &option[string]{
		name: "annotations-risk-level", in: configMap, kind: value.AnyCaseOf(riskNames...), fallback: "High",
		doc: "An Ingress with an annotation of a higher risk is refused. A word that is not known counts as Low.",
	}
	allowSnippets = &option[bool]{
		name: "allow-snippet-annotations", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Lets the snippet annotations take effect. They also need the risk level Critical.",
	}
	wordBlocklist = &option[[]string]{
		name: "annotation-value-word-blocklist", in: configMap, kind: value.List(value.Raw),
		doc: "An Ingress is refused if the value of one of its annotations contains any of these.",
	}
	allowCrossNamespace = &option[bool]{
		name: "allow-cross-namespace-resources", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Lets annotations refer to Secrets and ConfigMaps in other namespaces.",
	}
	strictPathType = &option[bool]{
		name: "strict-validate-path-type", in: configMap, kind: value.Bool, fallback: "true",
		doc: "The webhook refuses Exact and Prefix paths with anything but letters, digits and `/._-`. Stored Ingresses are served regardless.",
	}
)

var policyFeature = feature{
	title:   "What Ingresses may do",
	options: []declaration{riskLevel, allowSnippets, wordBlocklist, allowCrossNamespace, strictPathType},
	ingress: func(in *ingress) {
		checkCatchAll(in)
		if in.flags().DeepInspect {
			inspectSpec(in)
		}
		if in.flags().Admission {
			checkPathTypes(in)
			checkPrefix(in)
		}
	},
}

func (c *config) highestRisk() risk {
	if w, present := c.keys.written[riskLevel.name]; present && w.value == nil {
		return low
	}
	return risk(slices.Index(riskNames, riskLevel.get(c)))
}

// permits applies the operator's policy to one annotation, and reports whether it is to be read.
func (in *ingress) permits(e *entry, at place) bool {
	if level := in.config.highestRisk(); e.risk > level {
		fix := fmt.Sprintf("remove it, or set %s to %s", riskLevel.name, e.risk)
		if e.risk == critical {
			fix += " and " + allowSnippets.name + " to true"
		}
		in.refuse(at.invalid(fmt.Sprintf("its risk is %s and the controller allows %s", e.risk, level), fix+" in the controller's ConfigMap"))
		// It still says how the paths that stay closed are matched.
		return e.risk != critical
	}
	if e.risk == critical && !allowSnippets.get(in) {
		f := at.warning("snippets are not allowed, so the Ingress is served without this one",
			"remove it, or set "+allowSnippets.name+" to true in the controller's ConfigMap")
		if in.flags().Admission {
			f.Severity, f.Message = finding.Invalid, "snippets are not allowed"
		}
		in.report(f)
		return false
	}
	return true
}

func (in *ingress) checkWords(text string, at place) {
	for _, word := range wordBlocklist.get(in) {
		if strings.Contains(text, word) {
			in.refuse(at.invalid("the value contains "+value.Quote(word)+", which "+wordBlocklist.name+" forbids", "remove that word"))
		}
	}
}

func checkCatchAll(in *ingress) {
	if in.flags().DisableCatchAll && in.object.Spec.DefaultBackend != nil {
		in.defaultPath = nil
		in.refuse(in.at("spec.defaultBackend").invalid("the controller runs with --disable-catch-all", "replace it with a rule for the path /"))
	}
}

// suspicious is what --deep-inspect looks for: nginx directives, and the paths of credentials.
var suspicious = regexp.MustCompile(`(?s)(alias|root).*;|_by_lua|/var/run/secrets|/etc/(passwd|shadow|group|nginx|ingress-controller)`)

func inspectSpec(in *ingress) {
	inspect := func(text string, field finding.Field) {
		if found := suspicious.FindString(text); found != "" {
			in.refuse(in.at(field).invalid(value.Quote(found)+" looks like an nginx directive or a system file",
				"change it, or run the controller with --deep-inspect=false"))
		}
	}
	for _, r := range in.rules {
		inspect(r.host, r.field.Child("host"))
		for _, p := range r.paths {
			inspect(p.text, p.field.Child("path"))
		}
	}
	for i, block := range in.object.Spec.TLS {
		inspect(block.SecretName, tlsField.Index(i).Child("secretName"))
		for j, name := range block.Hosts {
			inspect(name, tlsField.Index(i).Child("hosts").Index(j))
		}
	}
}

func checkPathTypes(in *ingress) {
	if !strictPathType.get(in) {
		return
	}
	for p := range in.paths {
		if stray, found := strayCharacter(p.text, "/._-"); found && p.pathType != networkingv1.PathTypeImplementationSpecific {
			in.report(in.at(p.field.Child("path")).invalid(
				fmt.Sprintf("a path of type %s may not contain %q", p.pathType, stray), "set pathType to ImplementationSpecific"))
		}
	}
}

// checkPrefix refuses the usual prefix where another is configured, since those annotations would do nothing.
func checkPrefix(in *ingress) {
	prefix := in.flags().AnnotationsPrefix
	if prefix == translate.DefaultAnnotationsPrefix {
		return
	}
	for name := range in.object.Annotations {
		if short, usual := strings.CutPrefix(name, translate.DefaultAnnotationsPrefix+"/"); usual {
			in.report(in.at(finding.Annotation(name)).invalid("this controller reads another prefix", "rename it to "+prefix+"/"+short))
		}
	}
}
