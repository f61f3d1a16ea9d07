package ruleset

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// bodyMemory is how much of its copy of a request's body Coraza keeps off the disk.
	bodyMemory = 128 << 10
	// maxBodyLimit is Coraza's own bound.
	maxBodyLimit = 1 << 30
)

// plan sorts directives into the order in which Coraza, which acts on each as
// it reads it, gives them the meaning that they have in ModSecurity.
type plan struct {
	globalSettings, routeSettings, rules, updates, removals []statement
	// included has the built-in files whose rules are in already.
	included map[string]bool
	remarks  []Remark
}

func arrange(source Source) (*plan, error) {
	p := &plan{included: map[string]bool{}}
	for i, text := range []string{source.Route, source.Global} {
		statements, err := split(text, i == 1)
		if err != nil {
			return nil, err
		}
		for _, s := range statements {
			if err := p.add(s); err != nil {
				return nil, err
			}
		}
	}
	return p, nil
}

func (p *plan) add(s statement) error {
	if s.is("Include") {
		return p.include(s)
	}
	switch d := directives[strings.ToLower(s.name)]; d.role {
	case setting:
		return p.addSetting(s)
	case rule:
		if strings.Contains(s.String(), "expirevar:") {
			p.remark(s, "expirevar has no effect: variables last for one request")
		}
		p.rules = append(p.rules, withPCRE(s))
	case update:
		p.updates = append(p.updates, eachRule(s)...)
	case removal:
		p.removals = append(p.removals, s)
	case idle:
		p.remark(s, s.name+" has no effect: "+d.remark)
	default:
		return s.fault("%.40q is not a directive that Lintel supports", s.name)
	}
	return nil
}

// eachRule splits an update of several rules, of which Coraza would change only the first.
func eachRule(s statement) (updates []statement) {
	last := len(s.arguments) - 1
	if last < 2 || !s.updatesByID() {
		return []statement{s}
	}
	for _, id := range s.arguments[:last] {
		updates = append(updates, statement{s.Position, s.name, []string{id, s.arguments[last]}})
	}
	return updates
}

func (p *plan) addSetting(s statement) error {
	argument := strings.Join(s.arguments, " ")
	switch {
	case s.is("SecAuditLog") && argument != "/dev/stdout" && argument != "/dev/stderr":
		p.remark(s, "rules get no files, so there is an audit log only with SecAuditLog /dev/stdout or /dev/stderr")
		return nil
	case s.is("SecAuditLogFormat") && !strings.EqualFold(argument, "JSON"):
		p.remark(s, "the audit log is always JSON, so that a request cannot forge entries")
		return nil
	case s.is("SecRequestBodyLimit"), s.is("SecResponseBodyLimit"), s.is("SecArgumentsLimit"), s.is("SecRequestBodyJsonDepthLimit"):
		// Coraza checks these only at the end, where no line can be blamed.
		if limit, err := strconv.Atoi(argument); err != nil || limit < 1 || limit > maxBodyLimit {
			return s.fault("%s takes a number from 1 to %d", s.name, maxBodyLimit)
		}
	}
	if s.Global {
		p.globalSettings = append(p.globalSettings, s)
	} else {
		p.routeSettings = append(p.routeSettings, s)
	}
	return nil
}

func (p *plan) remark(s statement, message string) {
	p.remarks = append(p.remarks, Remark{s.Position, message})
}

// defaults are ModSecurity's, where Coraza's differ.
const defaults = `
SecRuleEngine DetectionOnly
SecRequestBodyAccess On
SecRequestBodyLimit 134217728
SecAuditLogFormat JSON
SecDefaultAction "phase:1,log,auditlog,pass"
`

var phase = regexp.MustCompile(`phase:\W*(\w+)`)

// settings returns those that hold, in order. Coraza takes one default action for each phase.
func (p *plan) settings() []statement {
	base, _ := split(defaults, true)
	var settings []statement
	for _, s := range slices.Concat(base, p.globalSettings, p.routeSettings) {
		if s.is("SecDefaultAction") {
			settings = slices.DeleteFunc(settings, func(earlier statement) bool {
				return earlier.is(s.name) && phase.FindString(earlier.String()) == phase.FindString(s.String())
			})
		}
		settings = append(settings, s)
	}
	return settings
}

// value returns the last value of a setting that has a default.
func (p *plan) value(name string) (value string) {
	for _, s := range p.settings() {
		if s.is(name) {
			value = strings.Join(s.arguments, " ")
		}
	}
	return value
}

func (p *plan) enforcing() bool { return strings.EqualFold(p.value("SecRuleEngine"), "On") }

var argumentGuardID = regexp.MustCompile(`\bid:'?200007\b`)

// argumentGuard refuses a request with arguments that Coraza leaves uninspected.
// It has the id of ModSecurity's rule for that, which users remove or replace.
func (p *plan) argumentGuard() []statement {
	if slices.ContainsFunc(p.rules, func(s statement) bool { return argumentGuardID.MatchString(s.String()) }) {
		return nil
	}
	return []statement{{name: "SecRule", arguments: []string{
		"ARGUMENTS_LIMIT_REACHED", "@eq 1", "id:200007,phase:2,log,deny,status:400,msg:'More arguments than SecArgumentsLimit'",
	}}}
}

func (p *plan) ordered() []statement {
	limit, _ := strconv.Atoi(p.value("SecRequestBodyLimit"))
	memory := statement{name: "SecRequestBodyInMemoryLimit", arguments: []string{strconv.Itoa(min(limit, bodyMemory))}}
	return slices.Concat([]statement{memory}, p.settings(), p.argumentGuard(), p.rules, p.updates, p.removals)
}
