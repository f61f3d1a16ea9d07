package accel

import (
	"net/http"
	"testing"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// Every route has this filter, and most backends send Server.
func TestAPlainResponseAllocatesNothing(t *testing.T) {
	server := exchange.Field{Name: []byte("Server"), Value: []byte("Apache")}
	handler, err := Config{}.Build(nil, exchange.HandlerFunc(func(x *exchange.Exchange) {
		x.Response.Status, x.Response.FromBackend = http.StatusOK, true
		x.Response.Header.Append(server)
	}))
	if err != nil {
		t.Fatal(err)
	}
	x := exchange.New(t.Context(), &exchange.Conn{}, nil)
	defer x.Release()
	if allocations := testing.AllocsPerRun(100, func() { handler.Serve(x) }); allocations != 0 {
		t.Errorf("%v allocations for each response", allocations)
	}
	if left := x.Response.Header.Fields(); len(left) > 0 {
		t.Errorf("the client would get %q", left)
	}
}
