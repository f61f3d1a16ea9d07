package snippet

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/redirect"
	"lintel.dev/lintel/pkg/internal/filter/rewrite"
	"lintel.dev/lintel/pkg/internal/filter/script"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// step is a step of the script. That of an `if` has the block with its other directives.
type step struct {
	script.Step
	branch *block
}

var steps = new(list[step])

const rewriting = Server | Location | serverIf | locationIf

var scriptSection = section{
	title: "Conditions, rewrites and answers",
	directives: []directive{
		{
			syntax: "set $NAME TEXT", in: scripted, read: readSet,
			doc: "Gives a variable a value. `$args` changes the query, `$limit_rate` the pace, and `$proxy_upstream_name` picks a Service of the same namespace.",
		},
		{
			syntax: "if CONDITION ... {}", in: Server | Location | Auth, read: readIf,
			doc: "Tests `($x)`, or `$x` with `=`, `!=`, `~`, `~*`, `!~` or `!~*`. Only the last `if` that holds supplies headers, error pages and `proxy_pass`.",
		},
		{
			syntax: "return STATUS|URL [TEXT]", in: scripted, read: readReturn,
			doc: "Answers before any address list or authentication is consulted. 444 closes the connection. In an auth snippet it stands for the service's answer.",
		},
		{
			syntax: "rewrite PATTERN TARGET [last|break|redirect|permanent]", in: rewriting, read: readRewrite,
			doc: "Changes the path, or redirects. Unless it ends with `break`, the new path is routed afresh, guards included.",
		},
		{
			syntax: "break", in: rewriting, read: func(r *reader) error { return r.step(script.Step{Break: true}) },
			doc: "Ends the steps, and keeps the route.",
		},
		{
			syntax: "default_type TYPE", in: anyLevel, read: setting(value.Text, func(b *builder, t string) { b.reply.DefaultType = t }),
			doc: "The `Content-Type` of a `return` whose path has no known extension.",
		},
		{
			syntax: "types {}", in: anyLevel, read: readTypes,
			doc: "Replaces the table of extensions for `return`. An empty one leaves all to `default_type`.",
		},
		{
			syntax: "absolute_redirect on|off", in: anyLevel, read: setting(value.OnOff, func(b *builder, on bool) { b.reply.Relative = !on }),
			doc: "Whether a redirect to a path gets the scheme and host.",
		},
		{
			syntax: "port_in_redirect on|off", in: anyLevel, everyPath: true, read: setting(value.OnOff, func(b *builder, on bool) { b.reply.WithPort = on }),
			doc: "Whether such a redirect names the port.",
		},
	},
	route: (*builder).finishScript,
	host:  (*builder).finishScript,
}

func (r *reader) step(s script.Step) error {
	steps.add(r.into, step{Step: s})
	return nil
}

var (
	// recomputed are variables that ingress-nginx's Lua assigns after any snippet, or never reads.
	recomputed = []string{
		"best_http_host", "pass_access_scheme", "pass_port", "pass_server_port", "balancer_ewma_score", "proxy_alternative_upstream_name",
	}
	// luaSettings are how ingress-nginx hands annotations to its Lua.
	luaSettings = []string{"ssl_redirect", "force_ssl_redirect", "force_no_ssl_redirect", "preserve_trailing_slash", "use_port_in_redirects"}
)

func readSet(r *reader) error {
	text, err := r.template(r.Args[1])
	if err != nil {
		return err
	}
	switch name := strings.ToLower(assigned(r.Directive)); {
	case name == "args":
		return r.step(script.Step{SetQuery: &script.Query{Text: text}})
	case name == "limit_rate":
		return r.paceStep(r.Args[1])
	case name == "proxy_upstream_name":
		return r.chooseService(text)
	case slices.Contains(recomputed, name):
		r.note("setting $" + name + " is skipped: ingress-nginx sets it again afterwards")
		return nil
	case slices.Contains(luaSettings, name):
		return mistake("$"+name+" belongs to ingress-nginx's Lua", "use the annotation, on an Ingress of its own for the paths concerned")
	}
	stored, err := r.target()
	if err != nil {
		return err
	}
	r.startCopy(stored)
	return r.step(script.Step{Set: &model.NamedValue{Name: stored, Value: text}})
}

var statusCode = value.Between(200, 999)

func isURL(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "$scheme")
}

func readReturn(r *reader) (err error) {
	answer, text := script.Return{Status: http.StatusFound}, r.Args[0]
	if len(r.Args) > 1 || !isURL(text) {
		if answer.Status, err = parse(statusCode, r.Args[0]); err != nil {
			return err
		}
		text = strings.Join(r.Args[1:], "")
	}
	if answer.Text, err = r.template(text); err != nil {
		return err
	}
	return r.step(script.Step{Return: &answer})
}

var flow = value.OneOf(string(script.FlowLast), string(script.FlowBreak), string(script.FlowRedirect), string(script.FlowPermanent))

func readRewrite(r *reader) error {
	p, err := pattern(r.Args[0], false)
	if err != nil {
		return err
	}
	flags, err := parseEach(flow, r.Args[2:])
	if err != nil {
		return err
	}
	target, dropQuery := strings.CutSuffix(r.Args[1], "?")
	change := script.Rewrite{Pattern: *p, DropQuery: dropQuery, Then: script.Flow(strings.Join(flags, ""))}
	if isURL(target) && change.Then != script.FlowPermanent {
		change.Then = script.FlowRedirect
	}
	template, err := r.template(target)
	if err != nil {
		return err
	}
	change.Path, change.Query = value.CutQuery(template)
	return r.step(script.Step{Rewrite: &change})
}

func readTypes(r *reader) error {
	types := map[string]string{}
	for _, entry := range r.Block {
		name, err := value.Text.Parse(entry.Name)
		if err != nil || entry.HasBlock || name == "include" {
			return errors.New("an entry is not a type and its extensions")
		}
		for _, extension := range entry.Args {
			types[strings.ToLower(extension)] = name
		}
	}
	r.effect(func(b *builder) { b.reply.Types = types })
	return nil
}

func (b *builder) finishScript() {
	if config, redirects := current[redirect.Config](b); redirects {
		config.Relative, config.WithPort = b.reply.Relative, b.reply.WithPort
		b.set(config)
	}
	config := script.Config{OnHost: b.onHost, Reply: b.reply, Marks: b.script.marks[nil], RequestEdits: b.script.requestEdits, Deny: b.script.deny}
	for _, s := range steps.at(b.own()) {
		if s.branch != nil {
			s.If = &script.If{Condition: s.If.Condition, Steps: s.If.Steps, Marks: b.script.marks[s.branch]}
		}
		config.Steps = append(config.Steps, s.Step)
	}
	if len(config.Steps) > 0 && b.isPath() {
		config.Steps = append(config.Steps, b.annotationSteps()...)
	}
	config.Steps = slices.Concat(b.script.first, config.Steps)
	if len(config.Steps)+len(config.RequestEdits)+len(config.Deny) > 0 {
		b.set(config)
	}
}

// annotationSteps turns the redirect and rewrite annotations into the last steps
// of the script, which they are in nginx: a break skips them, and a rewrite
// finds its groups in the path as the snippet left it.
func (b *builder) annotationSteps() []script.Step {
	var last []script.Step
	rule := model.Pattern{Source: strings.TrimPrefix(b.Out.Match.Path.Value, "^"), IgnoreCase: true}
	switch config, redirects := current[redirect.Config](b); {
	case !redirects:
	case b.path.RewritesToURL:
		path, query := value.CutQuery(config.Location)
		last = append(last, script.Step{Rewrite: &script.Rewrite{Pattern: rule, Path: path, Query: query, DropQuery: !config.KeepQuery, Then: script.FlowRedirect}})
	default:
		last = append(last, script.Step{Return: &script.Return{Status: config.Status, Text: config.Location}})
	}
	if config, rewrites := current[rewrite.Config](b); rewrites {
		last = append(last, script.Step{Rewrite: &script.Rewrite{
			Pattern: rule, Path: config.Path, Query: config.Query, DropQuery: config.DropQuery, Then: script.FlowBreak,
		}})
	}
	b.Filters = without(b.Filters, redirect.Config{}, rewrite.Config{})
	return last
}
