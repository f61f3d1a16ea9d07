package snippet

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/nginxconf"
	"lintel.dev/lintel/pkg/internal/spelling"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// maxProblems bounds the findings of each kind about one text.
const maxProblems = 20

// compilation is the state that all readers of a text share.
type compilation struct {
	grammar            *grammar
	snippet            *Snippet
	locations, listens int
	// withdrawn are the variables whose tables were invalid.
	withdrawn map[string]bool
}

// reader is a directive that is being read. It is the argument of directive.read.
type reader struct {
	*compilation
	nginxconf.Directive
	declared *directive
	in       Context
	into     *block
	// location is the innermost one around the directive, if any.
	location *location
	// closed, inside a location or server, takes the first reason to close it.
	closed *string
}

func (r reader) readAll(directives []nginxconf.Directive) {
	for _, declarations := range []bool{true, false} {
		for _, r.Directive = range directives {
			r.declared = r.grammar.lookup(r.Name, r.in)
			if declarations != (r.declared != nil && r.declared.declares) {
				continue
			}
			if err := r.read(); err != nil {
				r.reject(err)
			}
		}
	}
}

// inner returns a reader for the directive's block.
func (r *reader) inner(in Context, into *block) reader {
	return reader{compilation: r.compilation, in: in, into: into, location: r.location, closed: r.closed}
}

func (r *reader) read() error {
	d := r.declared
	switch {
	case d == nil:
		return r.undeclared()
	case !d.fits(len(r.Args), r.HasBlock):
		return mistake(r.Name+" is not written in its form", "write "+d.syntax+", and see that the line before the next directive ends with ;")
	}
	if err := d.read(r); err != nil {
		return fmt.Errorf("%s: %w", r.Name, err)
	}
	if d.everyPath && r.in&(HTTP|Server) != 0 && r.in&extraServer == 0 {
		r.note(r.Name + " reaches only the locations of snippets from here, since every Ingress path has a value of its own, as in ingress-nginx")
	}
	return nil
}

func (r *reader) undeclared() error {
	switch s := skipOf(r.Directive, r.in); {
	case s == nil:
	case s.differs:
		r.differs(r.Name+" is skipped: "+s.reason, "remove it")
		return nil
	default:
		r.note(r.Name + " is skipped: " + s.reason)
		return nil
	}
	if refusal := refusalOf(r.Name); refusal != nil {
		return mistake(r.Name+" is not supported: "+refusal.reason, refusal.fix)
	}
	var allowed Context
	for _, d := range r.grammar.directives[r.Name] {
		allowed |= d.in
	}
	if allowed != 0 {
		return mistake(fmt.Sprintf("%s is not supported in %s", r.Name, r.in&^extraServer), "move it to one of: "+allowed.String())
	}
	fix := "remove it; the reference page on snippets lists the directives"
	if closest, found := spelling.Closest(r.Name, maps.Keys(r.grammar.directives)); found {
		fix = "did you mean " + closest + "?"
	}
	return mistake("the directive "+value.Quote(r.Name)+" is not known", fix)
}

func (r *reader) reject(err error) {
	p := Problem{Finding: r.snippet.env.finding(r.Line, finding.Invalid, err.Error(), "")}
	if detailed, ok := errors.AsType[*value.Error](err); ok {
		p.Fix, p.Line = detailed.Fix, max(p.Line, detailed.Line)
	}
	switch {
	case r.closed != nil:
		p.Contained = true
		if *r.closed == "" {
			*r.closed = p.Object.String() + ": " + p.Detail()
		}
	case r.declared != nil && r.declared.declares:
		r.withdraw()
	default:
		// A header that is no longer set can be forged by the client.
		p.Exposes = r.grammar.guards(r.Directive) || r.in == Location && strings.HasSuffix(r.Name, "_set_header")
	}
	r.report(p)
}

var guardNames = regexp.MustCompile(`^(deny|return|rewrite|set|internal|satisfy|include|valid_referers|limit_(req|conn|except)|` +
	`(auth|set|real_ip|secure_link|js)_.*|modsecurity.*|ssl_(verify_client|client_certificate|crl)|(proxy|grpc)_ssl_verify|` +
	`(rewrite|server_rewrite|access)_by_lua.*|more_(set|clear)_input_headers)$`)

func isGuard(name string) bool { return guardNames.MatchString(name) }

// guards reports whether a directive, known or not, may have a part in keeping requests out.
func (g *grammar) guards(d nginxconf.Directive) bool {
	meant, _ := spelling.Closest(d.Name, maps.Keys(g.directives))
	return isGuard(d.Name) || isGuard(meant) || slices.ContainsFunc(d.Block, g.guards)
}

func (r *reader) report(p Problem) {
	alike := 0
	for _, known := range r.snippet.Problems {
		if known.Message == p.Message && known.Exposes == p.Exposes && known.Contained == p.Contained {
			return
		}
		if known.Severity == p.Severity && known.Exposes == p.Exposes {
			alike++
		}
	}
	if alike < maxProblems {
		r.snippet.Problems = append(r.snippet.Problems, p)
	}
}

func (r *reader) note(message string) { r.report(Problem{Finding: r.place().note(message)}) }

func (r *reader) warn(message, fix string) {
	r.report(Problem{Finding: r.place().warning(message, fix)})
}

// differs warns that ingress-nginx would treat some request otherwise.
func (r *reader) differs(message, fix string) {
	r.report(Problem{Finding: r.place().differs(message, fix)})
}

// effect records a change to the builder, which those of inner levels override.
func (r *reader) effect(apply func(*builder)) {
	effects.add(r.into, effect{apply: apply, everyPath: r.declared.everyPath})
}

// shared returns the block with the declarations that the text can refer to.
func (r *reader) shared() *block {
	if http := r.snippet.env.HTTP; http != nil {
		return http.root
	}
	return r.snippet.root
}

// options returns the arguments of the form name=value or name, which must be among those known.
func options(args []string, known ...string) (map[string]string, error) {
	found := map[string]string{}
	for _, arg := range args {
		name, text, _ := strings.Cut(arg, "=")
		if !slices.Contains(known, name) {
			return nil, mistake("the parameter "+value.Quote(arg)+" is not supported", "use only "+strings.Join(known, ", "))
		}
		found[name] = text
	}
	return found, nil
}

// place is where a directive stands, for findings that only a route reveals.
type place struct {
	env  *Env
	line int
}

func (r *reader) place() place { return place{&r.snippet.env, r.Line} }

func (p place) note(message string) finding.Finding {
	return p.env.finding(p.line, finding.Note, message, "")
}

func (p place) warning(message, fix string) finding.Finding {
	return p.env.finding(p.line, finding.Warning, message, fix)
}

func (p place) differs(message, fix string) finding.Finding {
	f := p.warning(message, fix)
	f.Differs = true
	return f
}

func (p place) invalid(message, fix string) finding.Finding {
	return p.env.finding(p.line, finding.Invalid, message, fix)
}
