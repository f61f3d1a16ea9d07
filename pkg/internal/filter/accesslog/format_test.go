package accesslog

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
)

// quoted logs a value between double quotes.
func quoted(t *testing.T, value []byte, escape Escape) string {
	t.Helper()
	f, err := compileFormat(model.Template{{Text: `"`}, {Variable: "value"}, {Text: `"`}}, escape)
	if err != nil {
		t.Fatal(err)
	}
	x := exchange.New(t.Context(), &exchange.Conn{}, nil)
	defer x.Release()
	x.Vars.Set("value", value)
	return strings.TrimSuffix(string(f.appendLine(nil, x)), "\n")
}

func TestAnyBytesStayInTheirField(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		value := rapid.SliceOf(rapid.Byte()).Draw(r, "value")
		line := quoted(t, value, EscapeDefault)
		if strings.ContainsFunc(line[1:len(line)-1], func(c rune) bool { return c < ' ' || c > '~' || c == '"' }) {
			r.Fatalf("%q holds a raw byte", line)
		}
		if back, err := strconv.Unquote(line); err != nil || back != string(value) {
			r.Fatalf("%s reads back as %q, %v", line, back, err)
		}
	})
}

func TestAnyTextIsAJSONString(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		value, back := rapid.String().Draw(r, "value"), ""
		line := quoted(t, []byte(value), EscapeJSON)
		if err := json.Unmarshal([]byte(line), &back); err != nil || back != value {
			r.Fatalf("%s reads back as %q, %v", line, back, err)
		}
	})
}

func TestUnknownEscapingIsRefused(t *testing.T) {
	if _, err := compileFormat(nil, "xml"); err == nil {
		t.Error("it was accepted")
	}
}
