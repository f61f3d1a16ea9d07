// Package value parses the text of ingress-nginx's annotations and ConfigMap keys into typed values.
package value

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Type is a kind of value.
type Type[T any] struct {
	// Name is what the reference calls it, such as "seconds".
	Name string
	// Want completes "write ...", the fix for a value that does not parse.
	Want  string
	Parse func(text string) (T, error)
}

// Error is a fault that knows its own line or fix. Parse may return any other error too.
type Error struct {
	// Line counts from 1 within the value; 0 is the whole value.
	Line    int
	Message string
	Fix     string
}

func (e *Error) Error() string { return e.Message }

// Quote shows a user's text in a message: escaped, and cut if it is long.
func Quote(text string) string {
	const limit = 80
	if len(text) > limit {
		return fmt.Sprintf("%.*q...", limit, text)
	}
	return fmt.Sprintf("%q", text)
}

// Not is the usual error of a Parse: the text is not what.
func Not(text, what string) error { return fmt.Errorf("%s is not %s", Quote(text), what) }

// Refine returns a type that parses as base does, then checks or converts the result.
func Refine[From, To any](base Type[From], name, want string, convert func(From) (To, error)) Type[To] {
	return Type[To]{Name: name, Want: want, Parse: func(text string) (To, error) {
		from, err := base.Parse(text)
		if err != nil {
			var none To
			return none, err
		}
		return convert(from)
	}}
}

// Raw is any text, untouched.
var Raw = Type[string]{Name: "text", Parse: func(text string) (string, error) { return text, nil }}

// Text is one line, without the space around it.
var Text = Type[string]{Name: "text", Want: "one line of text", Parse: func(text string) (string, error) {
	text = strings.TrimSpace(text)
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
		return "", fmt.Errorf("%s holds a line break or another control character", Quote(text))
	}
	return text, nil
}}

// OneOf is one of some words, spelled exactly.
func OneOf(words ...string) Type[string] {
	return choice(words, func(a, b string) bool { return a == b })
}

// AnyCaseOf is one of some words in any letter case. It yields the spelling given here.
func AnyCaseOf(words ...string) Type[string] { return choice(words, strings.EqualFold) }

func choice(words []string, equal func(a, b string) bool) Type[string] {
	all := strings.Join(words, ", ")
	return Type[string]{Name: all, Want: "one of " + all, Parse: func(text string) (string, error) {
		i := slices.IndexFunc(words, func(word string) bool { return equal(word, strings.TrimSpace(text)) })
		if i < 0 {
			return "", Not(text, "a known choice")
		}
		return words[i], nil
	}}
}

// List is elements between commas. Space around them and empty ones are passed over.
func List[T any](element Type[T]) Type[[]T] {
	return sequence(element, "commas", func(r rune) bool { return r == ',' })
}

// Words is elements between spaces.
func Words[T any](element Type[T]) Type[[]T] { return sequence(element, "spaces", unicode.IsSpace) }

func sequence[T any](element Type[T], separators string, isSeparator func(rune) bool) Type[[]T] {
	return Type[[]T]{
		Name: "list of " + element.Name,
		Want: "entries between " + separators + ", each " + element.Want,
		Parse: func(text string) ([]T, error) {
			var list []T
			for entry := range strings.FieldsFuncSeq(text, isSeparator) {
				if entry = strings.TrimSpace(entry); entry == "" {
					continue
				}
				parsed, err := element.Parse(entry)
				if err != nil {
					return nil, err
				}
				list = append(list, parsed)
			}
			return list, nil
		},
	}
}
