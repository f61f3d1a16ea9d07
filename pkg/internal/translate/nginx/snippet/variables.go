package snippet

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/variables"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/nginxconf"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
	"lintel.dev/lintel/pkg/internal/vars"
)

// maxVariables bounds those of one argument, and so what it can expand to.
const maxVariables = 64

var (
	variableName = regexp.MustCompile(`^\$[A-Za-z_]\w*$`)
	namedGroup   = regexp.MustCompile(`\(\?P?<([A-Za-z_]\w*)>`)

	// replaceable are built in here, but ordinary variables in ingress-nginx. A
	// text that sets one gets a copy, so that logs and metrics stay true.
	replaceable = []string{
		"namespace", "ingress_name", "service_name", "service_port", "location_path",
		"proxy_host", "connection_upgrade", "req_id", "the_real_ip", "full_x_forwarded_for",
	}

	// definitions are the tables that a route's variables come from.
	definitions = new(list[variables.Definition])
)

const copyPrefix = "own."

// isReplaceable also holds for the parts of a request, which set hides in nginx and does not change.
func isReplaceable(name string) bool {
	family, member, _ := strings.Cut(name, "_")
	return slices.Contains(replaceable, name) || member != "" && slices.Contains([]string{"http", "arg", "cookie"}, family)
}

// variables finds what the text sets. As in nginx, a use may come before that.
func (s *Source) variables() map[string]string {
	found := map[string]string{}
	define := func(name string) {
		switch lower := strings.ToLower(name); {
		case found[lower] != "":
		case isReplaceable(lower):
			found[lower] = copyPrefix + lower
		case !vars.Builtin(lower):
			found[lower] = name
		}
	}
	var walk func([]nginxconf.Directive)
	walk = func(directives []nginxconf.Directive) {
		for _, d := range directives {
			if name := assigned(d); name != "" {
				define(name)
			}
			for _, group := range namedGroup.FindAllStringSubmatch(d.Name+" "+strings.Join(d.Args, " "), -1) {
				define(group[1])
			}
			walk(d.Block)
		}
	}
	walk(s.tree)
	return found
}

// assigned returns the variable that a directive gives a value, if any.
func assigned(d nginxconf.Directive) string {
	var target string
	switch {
	case len(d.Args) == 0:
	case d.Name == "set" || d.Name == "auth_request_set":
		target = d.Args[0]
	case d.Name == "map" || d.Name == "geo" || d.Name == "split_clients":
		target = d.Args[len(d.Args)-1]
	case d.Name == "valid_referers":
		return invalidReferer
	}
	if !variableName.MatchString(target) {
		return ""
	}
	return target[1:]
}

// Variables returns the names that the text sets, for other texts to use.
func (s *Source) Variables() []string { return ownNames(s.variables()) }

// Variables is Source.Variables, without those whose tables were invalid.
func (s *Snippet) Variables() []string {
	if s == nil {
		return nil
	}
	return ownNames(s.variables)
}

func ownNames(set map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Values(set)), func(name string) bool { return strings.HasPrefix(name, copyPrefix) })
}

func (r *reader) withdraw() {
	if name := strings.ToLower(assigned(r.Directive)); name != "" {
		r.withdrawn[name] = true
		delete(r.snippet.variables, name)
	}
}

// resolve returns the name under which a variable is stored.
func (r *reader) resolve(name string) (string, bool) {
	lower, env := strings.ToLower(name), &r.snippet.env
	for _, s := range []*Snippet{env.HTTP, r.snippet} {
		if s != nil && s.variables[lower] != "" {
			return s.variables[lower], true
		}
	}
	switch {
	case strings.HasPrefix(lower, "geoip2_") && !env.GeoIP:
		return "", false
	case vars.Builtin(lower):
		return lower, true
	case env.Variable != nil:
		return env.Variable(name)
	}
	return "", false
}

// template parses an argument with variables, all of which must exist.
func (r *reader) template(text string) (model.Template, error) {
	return r.templateWith(text, func(name string) error {
		fix := "correct its name, or set it in a snippet"
		if strings.HasPrefix(name, "geoip2_") {
			fix = "set use-geoip2 in the controller's ConfigMap"
		}
		return mistake("the variable $"+name+" is not known", fix)
	})
}

// openTemplate is for the ConfigMap's tables and formats, which may read what an Ingress sets.
func (r *reader) openTemplate(text string) (model.Template, error) {
	return r.templateWith(text, func(name string) error {
		if r.withdrawn[strings.ToLower(name)] || strings.HasPrefix(name, "geoip2_") {
			_, err := r.template("${" + name + "}")
			return err
		}
		r.warn("nothing in the ConfigMap sets $"+name+", so it is empty unless the snippet of an Ingress does", "correct its name")
		return nil
	})
}

func (r *reader) templateWith(text string, unknown func(name string) error) (model.Template, error) {
	if strings.Count(text, "$") > maxVariables {
		return nil, fmt.Errorf("an argument has more than %d variables", maxVariables)
	}
	template, err := vars.Parse(text, func(string) bool { return true })
	// Snippets test the extension of this name, which ingress-nginx has for every request.
	template = substitute(template, "request_filename", model.Template{{Text: "/usr/local/nginx/html"}, {Variable: "uri"}})
	for i := 0; i < len(template) && err == nil; i++ {
		if part := &template[i]; part.Variable != "" {
			if stored, known := r.resolve(part.Variable); known {
				part.Variable = stored
			} else {
				err = unknown(part.Variable)
			}
		}
	}
	return template, err
}

func (r *reader) templates(texts []string) ([]model.Template, error) {
	return parseEach(value.Type[model.Template]{Parse: r.template}, texts)
}

// target returns the stored name of the variable that the directive assigns.
func (r *reader) target() (string, error) {
	name := strings.ToLower(assigned(r.Directive))
	stored, known := r.resolve(name)
	switch {
	case name == "":
		return "", mistake("it names no variable to assign", "write a name such as $flag")
	case vars.Builtin(name) && (!known || stored == name):
		return "", mistake("$"+name+" is built in, and cannot be assigned", "choose another name")
	case !known:
		return name, nil // It was withdrawn, and its table is about to say why.
	}
	return stored, nil
}

// startCopy lets the copy of a built-in variable begin with the original's value.
func (r *reader) startCopy(stored string) {
	if original, copied := strings.CutPrefix(stored, copyPrefix); copied {
		definitions.add(r.snippet.root, variables.Definition{Name: stored, Map: &variables.Map{Default: variable(original)}})
	}
	r.warnOfCopy(stored)
}

func (r *reader) warnOfCopy(stored string) {
	// Redefining $connection_upgrade is a habit from plain nginx, and changes nothing that the proxy sends.
	if original, copied := strings.CutPrefix(stored, copyPrefix); copied && original != "connection_upgrade" {
		r.differs("$"+original+" changes for this snippet alone; the request, logs, metrics and the proxy's own headers keep the real value", "choose another name")
	}
}

// pattern checks a regular expression.
func pattern(source string, ignoreCase bool) (*model.Pattern, error) {
	for _, group := range namedGroup.FindAllStringSubmatch(source, -1) {
		if vars.Builtin(strings.ToLower(group[1])) {
			return nil, mistake("the group "+group[1]+" has the name of a built-in variable", "choose another name")
		}
	}
	checked, err := value.Compiles(model.Pattern{Source: source, IgnoreCase: ignoreCase})
	return &checked, err
}

// markedPattern reads ~PATTERN or ~*PATTERN. It is nil for any other text.
func markedPattern(text string) (*model.Pattern, error) {
	source, marked := strings.CutPrefix(text, "~")
	if !marked {
		return nil, nil
	}
	return pattern(strings.CutPrefix(source, "*"))
}

func variable(name string) model.Template { return model.Template{{Variable: name}} }

func hasVariables(template model.Template) bool {
	return slices.ContainsFunc(template, func(part model.Part) bool { return part.Variable != "" })
}

// substitute puts a template in place of a variable.
func substitute(template model.Template, name string, with model.Template) model.Template {
	var out model.Template
	for _, part := range template {
		if part.Variable == name {
			out = append(out, with...)
		} else {
			out = append(out, part)
		}
	}
	return out
}
