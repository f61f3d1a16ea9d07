package snippet

import (
	"math"
	"regexp"
	"strings"

	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// Context is a set of the places where a directive may stand.
type Context uint16

// The contexts in which a text begins.
const (
	Main Context = 1 << iota
	HTTP
	Server
	Location
	Auth
	Stream

	serverIf
	locationIf
	authIf
	limitExcept
	upstream
	// extraServer is added to Server in a server block of the http-snippet.
	extraServer
	streamServer
)

const (
	anyLevel = HTTP | Server | Location
	scripted = Server | Location | Auth | serverIf | locationIf | authIf
)

var contextNames = []struct {
	context Context
	name    string
}{
	{Main, "main"}, {HTTP, "http"}, {Server, "server"}, {serverIf, "if in server"},
	{Location, "location"}, {locationIf, "if in location"}, {limitExcept, "limit_except"},
	{Auth, "auth"}, {authIf, "if in auth"}, {upstream, "upstream"}, {extraServer, "server in http"},
	{Stream, "stream"}, {streamServer, "server in stream"},
}

func (c Context) String() string {
	var names []string
	for _, known := range contextNames {
		if c&known.context != 0 {
			names = append(names, known.name)
		}
	}
	return strings.Join(names, ", ")
}

// section is a family of directives.
type section struct {
	title      string
	directives []directive
	// route and host, if set, turn what the directives said into filters.
	route, host func(*builder)
}

// directive declares one directive. Parsing, findings and the reference all come from it.
type directive struct {
	// syntax is the name and the arguments, whose number is checked against it.
	// [x] is optional, ... repeats, and a final {} is a block.
	syntax string
	in     Context
	doc    string
	read   func(*reader) error
	// declares marks what others refer to, and is therefore read first.
	declares bool
	// everyPath marks what ingress-nginx writes into each path, so that a value
	// from further out reaches only the snippets' own locations.
	everyPath bool
}

func (d *directive) name() string {
	name, _, _ := strings.Cut(d.syntax, " ")
	return name
}

// dispensable matches the parts of a syntax that may be left out.
var dispensable = regexp.MustCompile(`\[[^]]*]+|\.\.\.`)

// fits reports whether the syntax allows that many arguments, and a block or none.
func (d *directive) fits(args int, hasBlock bool) bool {
	syntax, wantsBlock := strings.CutSuffix(d.syntax, " {}")
	least, most := len(strings.Fields(dispensable.ReplaceAllString(syntax, "")))-1, len(strings.Fields(syntax))-1
	if strings.Contains(syntax, "...") {
		most = math.MaxInt16
	}
	return hasBlock == wantsBlock && least <= args && args <= most
}

// setting reads a directive of one argument, of which the innermost counts.
func setting[T any](kind value.Type[T], apply func(*builder, T)) func(*reader) error {
	return func(r *reader) error {
		parsed, err := parse(kind, r.Args[0])
		if err == nil {
			r.effect(func(b *builder) { apply(b, parsed) })
		}
		return err
	}
}

// listing reads a directive that adds each of its arguments to a list.
func listing[T any](kind value.Type[T], into *list[T]) func(*reader) error {
	return func(r *reader) error {
		parsed, err := parseEach(kind, r.Args)
		into.add(r.into, parsed...)
		return err
	}
}

// parse gives an error the fix that the type suggests.
func parse[T any](kind value.Type[T], text string) (T, error) {
	parsed, err := kind.Parse(text)
	if err != nil && kind.Want != "" {
		err = mistake(err.Error(), "write "+kind.Want)
	}
	return parsed, err
}

func parseEach[T any](kind value.Type[T], texts []string) ([]T, error) {
	all := make([]T, len(texts))
	for i, text := range texts {
		var err error
		if all[i], err = parse(kind, text); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func mistake(message, fix string) error { return &value.Error{Message: message, Fix: fix} }
