package manifest

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// explainSyntax turns the YAML parser's error into one with the right line and a fix.
func explainSyntax(file string, c chunk, err error) Located {
	parts := yamlError.FindStringSubmatch(err.Error())
	message := parts[2]
	if strings.HasPrefix(message, "unknown anchor") {
		message = "an alias names no anchor" // The name may be a password that starts with a star.
	}
	lines := slices.Collect(bytes.Lines(c.text))
	line, found := failingLine(lines, err)
	if i := slices.IndexFunc(lines, func(l []byte) bool { return !utf8.Valid(l) }); i >= 0 {
		line, message = i+1, "this line is not in UTF-8"
	} else if reported, _ := strconv.Atoi(parts[1]); !found && reported > 0 {
		line = min(reported, len(lines))
	}
	return invalid(Place{file, c.linesBefore + line}, "not valid YAML or JSON: "+message, syntaxFix(message, lines[:line]))
}

// failingLine finds the line that makes a document fail. The parser's own
// message names the start of the enclosing block, which may be far above. It
// reads a little ahead, so the line is at or shortly before the last that it read.
func failingLine(lines [][]byte, failure error) (line int, found bool) {
	const lookAhead = 5
	try := func(count int) (linesRead int, same bool) {
		text := bytes.Join(lines[:count], nil)
		unread := bytes.NewReader(text)
		err := eachDocument(oneByteReader{unread}, func(*yaml.Node) {})
		read := text[:len(text)-unread.Len()]
		return 1 + bytes.Count(bytes.TrimSuffix(read, []byte("\n")), []byte("\n")), err != nil && err.Error() == failure.Error()
	}
	line, _ = try(len(lines))
	for range lookAhead {
		if _, same := try(line - 1); !same {
			return line, true
		}
		line--
	}
	return line, false
}

// oneByteReader keeps the parser from buffering more than it has looked at.
type oneByteReader struct{ io.Reader }

func (r oneByteReader) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(1, len(p))]) }

const renderFirst = "render the template first, as in: helm template CHART | lintel check -f -"

var slashComment = regexp.MustCompile(`(?m)^\s*//`)

// syntaxFix guesses from the failing line, which is the last, and from the few before it, where the cause may be.
func syntaxFix(message string, lines [][]byte) string {
	line, nearby := lines[len(lines)-1], bytes.Join(lines[max(0, len(lines)-3):], nil)
	indent := line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
	switch {
	case bytes.Contains(line, []byte("{{")):
		return renderFirst
	case bytes.HasPrefix(line, []byte("```")):
		return "remove the Markdown fence"
	case bytes.ContainsRune(nearby, '\u00a0'):
		return "replace the no-break spaces, which come from copying a web page, with plain ones"
	case slashComment.Match(nearby):
		return "remove the // comment"
	case strings.Contains(message, "UTF-8"), strings.Contains(message, "control characters"):
		return "save the file as UTF-8"
	case strings.Contains(message, "escape character"):
		return "use single quotes around a value with backslashes"
	case bytes.Contains(indent, []byte("\t")) && !strings.Contains(message, "','"): // Tabs are legal where commas are.
		return "indent with spaces, not tabs"
	case bytes.Contains(line, []byte(" *")):
		return "put quotes around a value that starts with *"
	case strings.Contains(message, "mapping values are not allowed"):
		return `check the indentation, and put quotes around a value that holds ": "`
	}
	return "check the indentation, quotes, commas and brackets there"
}
