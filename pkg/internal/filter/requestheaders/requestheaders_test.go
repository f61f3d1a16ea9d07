package requestheaders

import (
	"slices"
	"testing"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/model"
)

func TestEditsOfTheOutboundHeader(t *testing.T) {
	edited := model.Literal("edited")
	for name, tc := range map[string]struct {
		edit headeredit.Edit
		want []string
	}{
		"set replaces the proxy's":      {headeredit.Edit{Op: headeredit.Set, Name: "X-Ours", Value: edited}, []string{"X-Ours=edited"}},
		"add goes beside the proxy's":   {headeredit.Edit{Op: headeredit.Add, Name: "X-Ours", Value: edited}, []string{"X-Ours=proxy", "X-Ours=edited"}},
		"an empty add hides a client's": {headeredit.Edit{Op: headeredit.Add, Name: "X-Theirs"}, []string{"X-Ours=proxy", "X-Theirs="}},
		"default yields to the client":  {headeredit.Edit{Op: headeredit.Default, Name: "X-Theirs", Value: edited}, []string{"X-Ours=proxy"}},
		"default fills in":              {headeredit.Edit{Op: headeredit.Default, Name: "X-New", Value: edited}, []string{"X-Ours=proxy", "X-New=edited"}},
		"remove takes both sides":       {headeredit.Edit{Op: headeredit.Remove, Name: "x-*"}, []string{"X-Theirs="}},
		"a false condition":             {headeredit.Edit{Op: headeredit.Remove, Name: "x-*", When: model.Literal("0")}, []string{"X-Ours=proxy"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			handler, err := Config{Edits: []headeredit.Edit{tc.edit}}.Build(nil, exchange.HandlerFunc(func(x *exchange.Exchange) {
				for _, field := range x.Outbound.Header.Fields() {
					got = append(got, string(field.Name)+"="+string(field.Value))
				}
			}))
			if err != nil {
				t.Fatal(err)
			}
			x := exchange.New(t.Context(), &exchange.Conn{}, nil)
			defer x.Release()
			x.Request.Header.AddString("X-Theirs", "client")
			x.Outbound.Header.AddString("X-Ours", "proxy")
			handler.Serve(x)
			if !slices.Equal(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
			if kept := x.Request.Header.Get("X-Theirs"); string(kept) != "client" {
				t.Errorf("the client's own header became %q", kept)
			}
		})
	}
}
