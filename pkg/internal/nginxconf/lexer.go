package nginxconf

import "strings"

type tokenKind int

const (
	tokenEnd tokenKind = iota
	tokenWord
	tokenSemicolon
	tokenOpen
	tokenClose
)

type token struct {
	kind tokenKind
	text string
	line int
}

// Any other backslash stays, which is why patterns need none doubled.
var unescape = strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\t`, "\t", `\r`, "\r", `\n`, "\n")

const blanks = " \t\r\n"

// lexer splits text as nginx does. Quotes, "#" and "}" are special only where
// a word would begin.
type lexer struct {
	// text is what is still unread, and line is where that begins.
	text string
	line int
}

func (l *lexer) take(n int) string {
	taken := l.text[:n]
	l.text = l.text[n:]
	l.line += strings.Count(taken, "\n")
	return taken
}

func (l *lexer) next() (token, error) {
	l.skipBlanks()
	next := token{line: l.line}
	if l.text == "" {
		return next, nil
	}
	switch l.text[0] {
	case ';':
		next.kind, next.text = tokenSemicolon, l.take(1)
	case '{':
		next.kind, next.text = tokenOpen, l.take(1)
	case '}':
		next.kind, next.text = tokenClose, l.take(1)
	case '"', '\'':
		return l.quoted()
	default:
		return word(next.line, l.take(bareLength(l.text)))
	}
	return next, nil
}

func (l *lexer) skipBlanks() {
	for {
		l.take(len(l.text) - len(strings.TrimLeft(l.text, blanks)))
		if !strings.HasPrefix(l.text, "#") {
			return
		}
		l.take(lineLength(l.text))
	}
}

func (l *lexer) quoted() (token, error) {
	line := l.line
	length, closed := quotedLength(l.text)
	if !closed {
		return token{}, errorAt(line, "the quote %c is never closed", l.text[0])
	}
	text := l.take(length)
	// A parenthesis may follow so that `if ($a = "b")` can be written.
	if l.text != "" && !strings.ContainsAny(l.text[:1], blanks+";{)") {
		return token{}, errorAt(l.line, `a closing quote must be followed by a space or ";"`)
	}
	return word(line, text[1:length-1])
}

func word(line int, raw string) (token, error) {
	if len(raw) > MaxWordBytes {
		return token{}, excessAt(line, "an argument has %d bytes, and the limit is %d", len(raw), MaxWordBytes)
	}
	return token{kind: tokenWord, text: unescape.Replace(raw), line: line}, nil
}

// bareLength measures the unquoted word that text begins with.
func bareLength(text string) int {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '$':
			if strings.HasPrefix(text[i:], "${") {
				i++
			}
		case ' ', '\t', '\r', '\n', ';', '{':
			return i
		}
	}
	return len(text)
}

// quotedLength measures the string that text begins with, quotes included.
func quotedLength(text string) (length int, closed bool) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1, true
		}
	}
	return len(text), false
}

func lineLength(text string) int {
	line, _, _ := strings.Cut(text, "\n")
	return len(line)
}
