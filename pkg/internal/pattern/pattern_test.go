package pattern_test

import (
	"errors"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
)

func TestBothEnginesNumberGroupsAsPCREDoes(t *testing.T) {
	for _, source := range []string{`^/(?<first>é+)/(x)?(\w+)`, `^/(?<first>é+)/(?!private)(x)?(\w+)`} {
		compiled, err := pattern.Compile(model.Pattern{Source: source, IgnoreCase: true})
		if err != nil {
			t.Fatal(err)
		}
		x := exchange.New(t.Context(), nil, nil)
		found, err := compiled.Capture(x, []byte("/éé/Abc/rest"))
		groups := x.Vars.Groups
		if got := string(x.Variable("first")) + "," + string(groups[1]) + "," + string(groups[2]) + "," + string(groups[3]); !found || err != nil || got != "éé,éé,,Abc" {
			t.Errorf("%s: got %q, %v, %v", source, got, found, err)
		}
	}
}

func TestARunawayMatchIsAnError(t *testing.T) {
	compiled, err := pattern.Compile(model.Pattern{Source: `^(?!x)(a+)+\1$`})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := compiled.Match([]byte(strings.Repeat("a", 80) + "!")); !errors.Is(err, pattern.ErrTooSlow) {
		t.Errorf("got %v", err)
	}
}
