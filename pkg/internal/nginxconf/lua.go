package nginxconf

import "strings"

// lua reads to the brace that closes a block of Lua, and returns what is before it.
func (l *lexer) lua() (string, error) {
	depth := 0
	for at := 0; at < len(l.text); at += luaTokenLength(l.text[at:]) {
		switch l.text[at] {
		case '{':
			depth++
		case '}':
			if depth == 0 {
				return l.take(at + 1)[:at], nil
			}
			depth--
		}
	}
	return "", errorAt(l.line, `the block of Lua has no closing "}"`)
}

// LuaTokens splits Lua into names, strings and single signs, without blanks and
// comments. That is enough to recognise a known program in any layout.
func LuaTokens(code string) []string {
	var tokens []string
	for code != "" {
		token := code[:luaTokenLength(code)]
		code = code[len(token):]
		if !strings.HasPrefix(token, "--") && !strings.ContainsAny(token[:1], blanks) {
			tokens = append(tokens, token)
		}
	}
	return tokens
}

// luaTokenLength measures the comment, string, name or sign that code begins with.
func luaTokenLength(code string) int {
	if comment, ok := strings.CutPrefix(code, "--"); ok {
		if length := longBracketLength(comment); length > 0 {
			return len("--") + length
		}
		return lineLength(code)
	}
	if code[0] == '"' || code[0] == '\'' {
		length, _ := quotedLength(code)
		return length
	}
	name := len(code) - len(strings.TrimLeftFunc(code, inLuaName))
	return max(1, name, longBracketLength(code))
}

func inLuaName(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// longBracketLength measures a leading [[...]] or [=[...]=]; zero is none.
func longBracketLength(code string) int {
	afterBracket, ok := strings.CutPrefix(code, "[")
	if !ok {
		return 0
	}
	afterLevel := strings.TrimLeft(afterBracket, "=")
	if !strings.HasPrefix(afterLevel, "[") {
		return 0
	}
	level := afterBracket[:len(afterBracket)-len(afterLevel)]
	_, rest, _ := strings.Cut(afterLevel, "]"+level+"]")
	return len(code) - len(rest)
}
