package nginxconf

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func simple(line int, name string, args ...string) Directive {
	return Directive{Name: name, Args: args, Line: line}
}

func (d Directive) with(block ...Directive) Directive {
	d.HasBlock, d.Block = true, block
	return d
}

var wellFormed = []struct {
	name, text string
	want       []Directive
}{
	{"nothing", " \n# a comment; {", nil},
	{"lines", "a;\r\n\nb\n1\t2; c;", []Directive{simple(1, "a"), simple(3, "b", "1", "2"), simple(4, "c")}},
	{"quotes", `a "b; {c} #d" 'say "e"' "";`, []Directive{simple(1, "a", "b; {c} #d", `say "e"`, "")}},
	{"a quoted line break", "a 'b\nc';\nd;", []Directive{simple(1, "a", "b\nc"), simple(3, "d")}},
	{"escapes", `a "\"\'\\\t\r\n" \d+\.js b\;c\ d \\n;`, []Directive{simple(1, "a", "\"'\\\t\r\n", `\d+\.js`, `b\;c\ d`, `\n`)}},
	{"signs inside a word", `a b#c d"e f}g;`, []Directive{simple(1, "a", "b#c", `d"e`, "f}g")}},
	{"a comment among arguments", "a b # c;\n d;", []Directive{simple(1, "a", "b", "d")}},
	{"braces of a variable", `a ${b}c{}`, []Directive{simple(1, "a", "${b}c").with()}},
	{"a condition", `if ($a = "b"){ c; }`, []Directive{simple(1, "if", "($a", "=", "b", ")").with(simple(1, "c"))}},
	{"blocks", "a {\n b 1 {\n c;}\n}d;", []Directive{simple(1, "a").with(simple(2, "b", "1").with(simple(3, "c"))), simple(4, "d")}},
	{"Lua", "x_by_lua_block { t = {'}', [=[ ]] } ]=]} -- it's }\n --[[ } ]] }\na;", []Directive{
		{Name: "x_by_lua_block", Line: 1, HasBlock: true, Lua: " t = {'}', [=[ ]] } ]=]} -- it's }\n --[[ } ]] "},
		simple(3, "a"),
	}},
}

func TestParse(t *testing.T) {
	for _, test := range wellFormed {
		t.Run(test.name, func(t *testing.T) {
			got, err := Parse(test.text)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"a;\nb c":               `line 2: "b" does not end with ";"`,
		"a {\nb }":              `line 2: "b" does not end with ";"`,
		"a;\n} location / {":    `line 2: unexpected "}"`,
		"a;;":                   `line 1: unexpected ";"`,
		"{ a; }":                `line 1: unexpected "{"`,
		"\na {\nb;":             `line 2: the block of "a" has no closing "}"`,
		"a 'b;\nc;":             `line 1: the quote ' is never closed`,
		`a "b\";`:               `line 1: the quote " is never closed`,
		`a "b"c;`:               `line 1: a closing quote must be followed by a space or ";"`,
		`a b\`:                  `line 1: "a" does not end with ";"`,
		"a \x00;":               `line 1: the text must be UTF-8, without NUL characters`,
		"a \xff;":               `line 1: the text must be UTF-8, without NUL characters`,
		"a_by_lua_block { '} }": `line 1: the block of Lua has no closing "}"`,
	} {
		if _, err := Parse(text); err == nil || err.Error() != want {
			t.Errorf("Parse(%q) = %v, want %s", text, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for name, test := range map[string]struct {
		limit int
		text  func(int) string
	}{
		"bytes":      {MaxBytes, func(n int) string { return strings.Repeat(" ", n) }},
		"word":       {MaxWordBytes, func(n int) string { return strings.Repeat("a", n) + ";" }},
		"depth":      {MaxDepth, func(n int) string { return strings.Repeat("a{", n) + strings.Repeat("}", n) }},
		"directives": {MaxDirectives, func(n int) string { return "a{" + strings.Repeat("b;", n-1) + "}" }},
	} {
		if _, err := Parse(test.text(test.limit)); err != nil {
			t.Errorf("%s at the limit: %v", name, err)
		}
		if _, err := Parse(test.text(test.limit + 1)); err == nil {
			t.Errorf("%s past the limit: accepted", name)
		}
	}
}

func TestLuaTokens(t *testing.T) {
	got := LuaTokens("if a_1.b~=\"c d\" then -- why\n x[ [[y]] ] end")
	want := []string{"if", "a_1", ".", "b", "~", "=", `"c d"`, "then", "x", "[", "[[y]]", "]", "end"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// FuzzParse checks that an error names a line of the text, and that whatever
// is accepted reads the same once written out in quotes.
func FuzzParse(f *testing.F) {
	for _, test := range wellFormed {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse(text)
		if err != nil {
			if syntax, ok := errors.AsType[*Error](err); !ok || syntax.Line < 1 || syntax.Line > 1+strings.Count(text, "\n") {
				t.Fatalf("error %v names no line of the text", err)
			}
			return
		}
		if len(text) > MaxWordBytes/2 {
			return // Quoting could take a word past its limit.
		}
		again, err := Parse(format(parsed))
		if err != nil {
			t.Fatalf("%q: %v", format(parsed), err)
		}
		if diff := cmp.Diff(parsed, again, cmpopts.IgnoreFields(Directive{}, "Line")); diff != "" {
			t.Errorf("(-first +second):\n%s", diff)
		}
	})
}

func format(block []Directive) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	var out strings.Builder
	for _, directive := range block {
		for _, word := range append([]string{directive.Name}, directive.Args...) {
			out.WriteString(`"` + escape.Replace(word) + `" `)
		}
		if directive.HasBlock {
			out.WriteString("{" + directive.Lua + format(directive.Block) + "}")
		} else {
			out.WriteString(";")
		}
	}
	return out.String()
}

func TestParseTime(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "90": 90 * time.Second, "500ms": time.Second / 2, "1h 30m": 90 * time.Minute, "1y1M": 395 * day,
	} {
		if got, valid := ParseTime(text); !valid || got != want {
			t.Errorf("ParseTime(%q) = %v, %t, want %v", text, got, valid, want)
		}
	}
	for _, text := range []string{"", "s", "-1", "1.5h", "1m1h", "1x", "999y"} {
		if got, valid := ParseTime(text); valid {
			t.Errorf("ParseTime(%q) = %v, want it refused", text, got)
		}
	}
}
