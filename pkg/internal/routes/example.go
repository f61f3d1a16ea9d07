package routes

import (
	"regexp/syntax"
	"strings"
	"unicode"
)

// exampleOf returns a short text that a pattern matches. Of one in a syntax that
// Go lacks, such as a look-ahead, it can give only the literal start.
func exampleOf(pattern string) string {
	// Simplifying is left out, since it would spell out every repetition.
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		literal := strings.TrimPrefix(pattern, "^")
		return literal[:strings.IndexAny(literal+"$", `\.+*?()|[]{}^$`)]
	}
	var example strings.Builder
	spell(&example, tree)
	return example.String()
}

func spell(out *strings.Builder, re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		text := string(re.Rune)
		if re.Flags&syntax.FoldCase != 0 {
			text = strings.ToLower(text)
		}
		out.WriteString(text)
	case syntax.OpCharClass:
		out.WriteRune(memberOf(re.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		// In a path, a bare dot is most often meant as one.
		out.WriteByte('.')
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			spell(out, sub)
		}
	case syntax.OpAlternate:
		spell(out, re.Sub[0])
	case syntax.OpPlus, syntax.OpRepeat:
		for range max(1, re.Min) {
			if op := re.Sub[0].Op; op == syntax.OpAnyChar || op == syntax.OpAnyCharNotNL {
				out.WriteByte('a')
			} else {
				spell(out, re.Sub[0])
			}
		}
	default: // Anchors, and what may be left out.
	}
}

// memberOf picks a plain character from a class, which is a list of ranges.
func memberOf(ranges []rune) rune {
	for _, candidate := range "a1A/-_" {
		for i := 0; i < len(ranges); i += 2 {
			if ranges[i] <= candidate && candidate <= ranges[i+1] {
				return candidate
			}
		}
	}
	if len(ranges) == 0 {
		return unicode.ReplacementChar
	}
	return ranges[0]
}
