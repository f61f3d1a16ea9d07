// Package terminal prints for people. All that it prints is treated as text, so
// a name or a header cannot carry an escape sequence to the user's terminal.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Style is a colour or a weight.
type Style string

// The styles. Each is the parameter of an ANSI sequence.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Span is text in one style.
type Span struct {
	style Style
	text  string
}

// Text returns text in this style.
func (s Style) Text(text string) Span { return Span{s, escape(text, unprintable)} }

// Textf is Text with a format.
func (s Style) Textf(format string, args ...any) Span { return s.Text(fmt.Sprintf(format, args...)) }

// Paragraph returns text that is safe to print without a Page. It keeps line breaks and tabs.
func Paragraph(text string) string {
	return escape(text, func(r rune) bool { return r != '\n' && r != '\t' && unprintable(r) })
}

func escape(text string, harmful func(rune) bool) string {
	if !strings.ContainsFunc(text, harmful) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if harmful(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func unprintable(r rune) bool { return !unicode.IsPrint(r) || r == utf8.RuneError }

// Page collects lines and writes them at once, so that other output cannot come between them.
type Page struct {
	out    io.Writer
	colour bool
	text   strings.Builder
}

// NewPage returns a page that is in colour on a terminal, unless NO_COLOR is set.
func NewPage(out io.Writer) *Page {
	return &Page{out: out, colour: Interactive(out) && os.Getenv("NO_COLOR") == ""}
}

// Interactive reports whether a person is watching the output.
func Interactive(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Line adds the spans that are not empty, with a space between them, at a depth of indentation.
func (p *Page) Line(depth int, spans ...Span) {
	separator := strings.Repeat("  ", depth)
	for _, span := range spans {
		if span.text != "" {
			p.text.WriteString(separator)
			p.write(span)
			separator = " "
		}
	}
	p.text.WriteByte('\n')
}

// Heading starts a section.
func (p *Page) Heading(title string) {
	p.Line(0)
	p.Line(0, Bold.Text(title))
}

// Table adds rows whose cells line up.
func (p *Page) Table(depth int, rows [][]Span) {
	// A longer cell pushes its own row aside, and leaves the others narrow.
	const widest = 48
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			if width := utf8.RuneCountInString(cell.text); width <= widest {
				widths[i] = max(widths[i], width)
			}
		}
	}
	for _, row := range rows {
		padding := 2 * depth
		for i, cell := range row {
			if cell.text != "" {
				p.text.WriteString(strings.Repeat(" ", padding))
				p.write(cell)
				padding = 0
			} else if widths[i] == 0 {
				continue
			}
			padding += 2 + max(0, widths[i]-utf8.RuneCountInString(cell.text))
		}
		p.text.WriteByte('\n')
	}
}

func (p *Page) write(span Span) {
	if p.colour && span.style != Plain {
		p.text.WriteString("\x1b[" + string(span.style) + "m" + span.text + "\x1b[0m")
	} else {
		p.text.WriteString(span.text)
	}
}

// Flush writes the lines collected so far.
func (p *Page) Flush() error {
	defer p.text.Reset()
	_, err := io.WriteString(p.out, p.text.String())
	return err
}

// Count returns "1 file" or "2 files", "1 Ingress" or "2 Ingresses".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	case strings.HasSuffix(noun, "cy"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
