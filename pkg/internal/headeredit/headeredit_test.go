package headeredit

import (
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
)

func TestApply(t *testing.T) {
	const contentType = "Content-Type: text/HTML; charset=utf-8"
	before := []string{contentType, "X-A: 1", "x-a: 2"}
	withB := append(slices.Clone(before), "X-B: 3")
	three := model.Literal("3")
	for name, tc := range map[string]struct {
		edit Edit
		want []string
	}{
		"set replaces every spelling": {Edit{Op: Set, Name: "X-A", Value: three}, []string{contentType, "X-A: 3"}},
		"set to nothing removes":      {Edit{Op: Set, Name: "X-A"}, []string{contentType}},
		"set sees the old value": {
			Edit{Op: Set, Name: "X-A", Value: model.Template{{Variable: "sent_http_x_a"}, {Text: "!"}}}, []string{contentType, "X-A: 1, 2!"},
		},
		"a value cannot end its line": {Edit{Op: Set, Name: "X-A", Value: model.Literal("3\r\nX-B: 4")}, []string{contentType, "X-A: 3%0D%0AX-B: 4"}},
		"add appends":                 {Edit{Op: Add, Name: "X-A", Value: three}, append(slices.Clone(before), "X-A: 3")},
		"add of nothing":              {Edit{Op: Add, Name: "X-B"}, before},
		"default yields":              {Edit{Op: Default, Name: "X-A", Value: three}, before},
		"default fills in":            {Edit{Op: Default, Name: "X-B", Value: three}, withB},
		"remove by prefix":            {Edit{Op: Remove, Name: "x-*"}, []string{contentType}},
		"listed status":               {Edit{Op: Add, Name: "X-B", Value: three, Statuses: []int{200, 404}}, withB},
		"other status":                {Edit{Op: Add, Name: "X-B", Value: three, Statuses: []int{200}}, before},
		"listed type":                 {Edit{Op: Add, Name: "X-B", Value: three, ContentTypes: []string{"text/html"}}, withB},
		"other type":                  {Edit{Op: Add, Name: "X-B", Value: three, ContentTypes: []string{"text/htm"}}, before},
		"true condition":              {Edit{Op: Add, Name: "X-B", Value: three, When: three}, withB},
		"zero condition":              {Edit{Op: Add, Name: "X-B", Value: three, When: model.Literal("0")}, before},
		"unset condition":             {Edit{Op: Add, Name: "X-B", Value: three, When: model.Template{{Variable: "unset"}}}, before},
	} {
		t.Run(name, func(t *testing.T) {
			x := exchange.New(t.Context(), &exchange.Conn{}, nil)
			defer x.Release()
			x.Response.Status = 404
			for _, line := range before {
				name, value, _ := strings.Cut(line, ": ")
				x.Response.Header.AddString(name, value)
			}
			steps, err := Compile([]Edit{tc.edit})
			if err != nil {
				t.Fatal(err)
			}
			steps.Apply(x, &x.Response.Header)
			var got []string
			for _, field := range x.Response.Header.Fields() {
				got = append(got, string(field.Name)+": "+string(field.Value))
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestCompileRefuses(t *testing.T) {
	for _, edit := range []Edit{{Op: "Rename", Name: "X-A"}, {Op: Set, Name: "X A"}, {Op: Set}} {
		if _, err := Compile([]Edit{edit}); err == nil {
			t.Errorf("%+v was accepted", edit)
		}
	}
}

func TestStarsMatchAsInFileNames(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		glob := rapid.StringMatching(`[abA*]{1,6}`).Draw(t, "glob")
		name := rapid.StringMatching(`[abB]{1,6}`).Draw(t, "name")
		steps, err := Compile([]Edit{{Op: Remove, Name: glob}})
		if err != nil {
			t.Fatal(err)
		}
		want, _ := path.Match(strings.ToLower(glob), strings.ToLower(name))
		if got := steps[0].Matches(exchange.Field{Name: []byte(name)}); got != want {
			t.Errorf("got %t", got)
		}
	})
}
