package snippet

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryDirectiveIsDocumentedAndTested(t *testing.T) {
	var tests strings.Builder
	for _, pattern := range []string{"testdata/*.yaml", "*_test.go", "../snippet*_test.go"} {
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			tests.Write(text)
		}
	}
	words := regexp.MustCompile(`\w+`).FindAllString(tests.String(), -1)
	for _, s := range sections {
		for _, d := range s.directives {
			if !strings.HasSuffix(d.doc, ".") {
				t.Errorf("%s needs a doc that is a sentence", d.name())
			}
			// Twins for other kinds of backend share their declaration.
			if !slices.ContainsFunc(s.directives, func(twin directive) bool { return twin.doc == d.doc && slices.Contains(words, twin.name()) }) {
				t.Errorf("no test uses %s", d.name())
			}
		}
	}
}

func TestNoTwoDeclarationsShareANameAndAContext(t *testing.T) {
	for name, declarations := range wholeGrammar.directives {
		var taken Context
		for _, d := range declarations {
			if d.in == 0 || d.in&taken != 0 {
				t.Errorf("%s is declared twice for %s, or for nowhere", name, d.in&taken)
			}
			taken |= d.in
		}
	}
}

func TestSyntaxGivesTheNumberOfArguments(t *testing.T) {
	for syntax, want := range map[string][]int{
		"a": {0}, "a B [c]": {1, 2}, "a B ...": {1, 2, 3, 4}, "a B [C ...]": {1, 2, 3, 4}, "a [-s S] B": {1, 2, 3}, "a [B ...] C D": {2, 3, 4},
	} {
		d := directive{syntax: syntax}
		for count := range 5 {
			if d.fits(count, false) != slices.Contains(want, count) || d.fits(count, true) {
				t.Errorf("%q is wrong about %d arguments", syntax, count)
			}
		}
	}
}
