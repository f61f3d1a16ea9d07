package terminal

import (
	"strings"
	"testing"
)

func TestPage(t *testing.T) {
	var out strings.Builder
	page := NewPage(&out)
	page.Line(1, Red.Text("a\x1b[2J\nb\u202e"), Span{}, Plain.Text("é"))
	page.Table(1, [][]Span{
		{Plain.Text("é"), {}, Bold.Text("x"), Plain.Text("end")},
		{{}, {}, Plain.Text("longer"), {}},
	})
	if err := page.Flush(); err != nil {
		t.Fatal(err)
	}
	if want := "  a\\x1b[2J\\nb\\u202e é\n  é  x       end\n     longer\n"; out.String() != want {
		t.Errorf("Got\n%q, want\n%q", out.String(), want)
	}
}
