package snippet

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/access"
	"lintel.dev/lintel/pkg/internal/filter/cors"
	"lintel.dev/lintel/pkg/internal/filter/responseheaders"
	"lintel.dev/lintel/pkg/internal/filter/variables"
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	addedHeaders = new(list[headeredit.Edit])
	moreHeaders  = new(list[headeredit.Edit])
	inputHeaders = new(list[headeredit.Edit])
	expiries     = new(list[expiry])

	// successes are the statuses to which add_header and expires apply.
	successes = []int{200, 201, 204, 206, 301, 302, 303, 304, 307, 308}
)

type expiry struct {
	text     model.Template
	modified bool
}

type headerState struct {
	charset      string
	charsetTypes []string
}

var headerSection = section{
	title: "Headers of responses and requests",
	directives: []directive{
		{
			syntax: "add_header NAME TEXT [always]", in: anyLevel | locationIf, read: readAddHeader,
			doc: "Adds a response header, to errors only with `always`. Any at one level hides all further out, and so does external authentication.",
		},
		{
			syntax: `more_set_headers [-s STATUSES] [-t TYPES] [-a] "NAME:TEXT" ...`, in: anyLevel | locationIf, read: readMore(moreHeaders, headeredit.Set),
			doc: "Replaces response headers on any status, after those of the outer levels. An empty text removes one, and `-a` appends.",
		},
		{
			syntax: "more_clear_headers [-s STATUSES] [-t TYPES] NAME ...", in: anyLevel | locationIf, read: readMore(moreHeaders, headeredit.Remove),
			doc: "Removes response headers. A name may end in `*`.",
		},
		{
			syntax: `more_set_input_headers [-r] [-t TYPES] "NAME:TEXT" ...`, in: anyLevel | locationIf, read: readMore(inputHeaders, headeredit.Set),
			doc: "Replaces headers of the request itself, before authentication. With `-r`, only those that it has.",
		},
		{
			syntax: "more_clear_input_headers [-t TYPES] NAME ...", in: anyLevel | locationIf, read: readMore(inputHeaders, headeredit.Remove),
			doc: "Removes headers of the request itself.",
		},
		{
			syntax: "expires [modified] TIME|epoch|max|off", in: anyLevel | locationIf, read: readExpires,
			doc: "Replaces `Expires` and `Cache-Control` on successes and redirects.",
		},
		{
			syntax: "charset NAME|off", in: anyLevel, read: setting(value.HeaderName, func(b *builder, name string) { b.headers.charset = name }),
			doc: "Names the character set in a textual `Content-Type` that has none. Nothing is recoded.",
		},
		{
			syntax: "charset_types TYPE ...", in: anyLevel, read: words(mediaType, func(b *builder, types []string) { b.headers.charsetTypes = types }),
			doc: "The types that `charset` applies to, beside `text/html`.",
		},
	},
	route: func(b *builder) {
		b.script.requestEdits = b.accumulated(inputHeaders)
		b.finishResponseHeaders()
	},
	host: (*builder).finishResponseHeaders,
}

var mediaType = value.Refine(value.Text, "media type", "a type such as text/css", func(text string) (string, error) { return strings.ToLower(text), nil })

// words is setting for a directive whose arguments are one list.
func words[T any](kind value.Type[T], apply func(*builder, []T)) func(*reader) error {
	return func(r *reader) error {
		parsed, err := parseEach(kind, r.Args)
		if err == nil {
			r.effect(func(b *builder) { apply(b, parsed) })
		}
		return err
	}
}

var lineBreak = regexp.MustCompile(`\s*[\r\n]\s*`)

// headerValue joins the lines of a long value, such as a content security policy.
func (r *reader) headerValue(text string) (model.Template, error) {
	return r.template(strings.TrimSpace(lineBreak.ReplaceAllString(text, " ")))
}

// framing notes a header that only the proxy may write.
func (r *reader) framing(name string) bool {
	framing := responseheaders.Framing(name)
	if framing {
		r.note(r.Name + " " + name + " is skipped: the proxy states the length of each message itself")
	}
	return framing
}

func readAddHeader(r *reader) (err error) {
	added := headeredit.Edit{Op: headeredit.Add, Statuses: successes}
	name, colon := strings.CutSuffix(r.Args[0], ":")
	if added.Name, err = parse(value.HeaderName, name); err != nil {
		return err
	}
	if colon {
		r.differs("the colon after "+name+" is dropped, where ingress-nginx sends it twice", "remove it")
	}
	if len(r.Args) > 2 {
		if r.Args[2] != "always" {
			return mistake(value.Not(r.Args[2], `"always"`).Error(), "put the whole value in quotes")
		}
		added.Statuses = nil
	}
	if strings.EqualFold(added.Name, "ETag") || strings.EqualFold(added.Name, "Last-Modified") {
		added.Op = headeredit.Set
	}
	if added.Value, err = r.headerValue(r.Args[1]); err == nil && !r.framing(added.Name) {
		addedHeaders.add(r.into, added)
	}
	return err
}

// readMore reads a directive of the headers-more module.
func readMore(into *list[headeredit.Edit], op headeredit.Op) func(*reader) error {
	return func(r *reader) error {
		common, onlyPresent, headers, err := moreOptions(r.Args, into == inputHeaders, op)
		for i := 0; i < len(headers) && err == nil; i++ {
			change := common
			written, text, _ := strings.Cut(headers[i], ":")
			name, invalid := parse(value.HeaderName, written)
			if change.Name = name; op == headeredit.Set {
				change.Value, err = r.headerValue(text)
			}
			if len(change.Value) == 0 {
				change.Op = headeredit.Remove
			}
			if onlyPresent {
				change.When = variable("http_" + strings.ReplaceAll(strings.ToLower(name), "-", "_"))
			}
			switch {
			case invalid != nil && change.Op == headeredit.Remove:
				r.warn(value.Quote(headers[i])+" has no effect, since no header has that name", "put a colon between the name and the value")
			case invalid != nil:
				return invalid
			case err == nil && !r.framing(name):
				into.add(r.into, change)
			}
		}
		return err
	}
}

func moreOptions(args []string, input bool, op headeredit.Op) (common headeredit.Edit, onlyPresent bool, headers []string, err error) {
	common.Op = op
	for ; len(args) > 0 && err == nil; args = args[1:] {
		switch arg := args[0]; {
		case arg == "-r" && input:
			onlyPresent = true
		case arg == "-a" && !input && op == headeredit.Set:
			common.Op = headeredit.Add
		case arg == "-t" && len(args) > 1:
			args = args[1:]
			common.ContentTypes = append(common.ContentTypes, strings.Fields(args[0])...)
		case arg == "-s" && len(args) > 1 && !input:
			args = args[1:]
			var statuses []int
			statuses, err = parseEach(value.Between(100, 999), strings.Fields(args[0]))
			common.Statuses = append(common.Statuses, statuses...)
		case strings.HasPrefix(arg, "-"):
			err = value.Not(arg, "one of its options, or lacks its value")
		case arg != "":
			headers = append(headers, arg)
		}
	}
	if err == nil && len(headers) == 0 {
		err = errors.New("it names no header")
	}
	return common, onlyPresent, headers, err
}

func readExpires(r *reader) (err error) {
	text := r.Args[len(r.Args)-1]
	parsed := expiry{modified: len(r.Args) == 2}
	if parsed.text, err = r.template(text); err != nil {
		return err
	}
	if parsed.modified && r.Args[0] != "modified" || !hasVariables(parsed.text) && !variables.ValidExpiry(text) {
		return mistake(value.Not(strings.Join(r.Args, " "), "an expiry").Error(), "write a time such as 30d or -1, or epoch, max or off")
	}
	expiries.add(r.into, parsed)
	return nil
}

// EditsHeader reports whether a more_ directive outside any block names a header of the response.
func (s *Snippet) EditsHeader(name string) bool {
	return slices.ContainsFunc(moreHeaders.at(levelOf(s)), func(edit headeredit.Edit) bool { return strings.EqualFold(edit.Name, name) })
}

// accumulated returns the edits of every level, and then those of the last `if` to hold.
func (b *builder) accumulated(l *list[headeredit.Edit]) []headeredit.Edit {
	return append(l.all(b.scope), conditional(inBranches(b, l))...)
}

func conditional(groups []gated[headeredit.Edit]) []headeredit.Edit {
	var edits []headeredit.Edit
	for _, group := range groups {
		for _, change := range group.entries {
			if group.when != "" {
				change.When = group.condition()
			}
			edits = append(edits, change)
		}
	}
	return edits
}

// finishResponseHeaders lists the edits in nginx's order: headers-more, then expires, then add_header.
func (b *builder) finishResponseHeaders() {
	added, depth := addedHeaders.nearest(b.scope)
	if guard, _ := current[access.Config](b); guard.External != nil && b.overridden(depth) {
		added = nil // ingress-nginx relays the service's cookies with an add_header of its own.
	}
	before := moreHeaders.all(b.scope)
	after := slices.Concat(
		conditional(inBranches(b, moreHeaders)), b.expiryEdits(),
		conditional(hiddenByBranches(b, addedHeaders, "add_header", added)), b.charsetEdits(),
	)
	// Even with no edits of its own, a route must stop those of the host that it hides.
	if len(before)+len(after) == 0 && depth < 0 && len(expiries.all(b.scope)) == 0 && b.headers.charset == "" {
		return
	}
	edit(b, func(config *responseheaders.Config) {
		global, custom := b.site.Defaults.Headers, config.Edits
		if config.Final {
			custom = custom[len(global):] // What follows the global edits is custom-headers and CORS.
		} else if sharing, enabled := current[cors.Config](b); enabled && len(before) > 0 {
			custom = sharing.Edits()
		}
		config.Edits, config.Final = slices.Concat(global, before, custom, after), true
	})
}

func (b *builder) expiryEdits() []headeredit.Edit {
	var edits []headeredit.Edit
	outer, _ := expiries.nearest(b.scope)
	for _, group := range hiddenByBranches(b, expiries, "expires", outer) {
		last := group.entries[len(group.entries)-1]
		for _, header := range []string{"Expires", "Cache-Control"} {
			// The name says all, since the tables of a route that was left are still there.
			name := strings.Join([]string{header, group.when, last.text.String()}, " ")
			b.definitions = append(b.definitions, variables.Definition{Name: name, Subject: last.text, Expiry: &variables.Expiry{
				CacheControl: header != "Expires", Modified: last.modified, When: group.when,
			}})
			edits = append(edits, headeredit.Edit{Op: headeredit.Set, Name: header, Value: variable(name), When: variable(name), Statuses: successes})
		}
	}
	return edits
}

func (b *builder) charsetEdits() []headeredit.Edit {
	charset, types := b.headers.charset, b.headers.charsetTypes
	if charset == "" || charset == "off" {
		return nil
	}
	if types == nil {
		types = []string{"text/xml", "text/plain", "text/vnd.wap.wml", "application/javascript", "application/rss+xml"}
	}
	const lacking = "charset.lacking"
	contentType := variable("sent_http_content_type")
	b.definitions = append(b.definitions, variables.Definition{Name: lacking, Subject: contentType, Map: &variables.Map{
		Patterns: []variables.PatternCase{{Pattern: model.Pattern{Source: "^[^;]+$"}, Value: model.Literal("1")}},
	}})
	change := headeredit.Edit{Op: headeredit.Set, Name: "Content-Type", Value: append(contentType, model.Part{Text: "; charset=" + charset}), When: variable(lacking)}
	if !slices.Contains(types, "*") {
		change.ContentTypes = append([]string{"text/html"}, types...)
	}
	return []headeredit.Edit{change}
}
