package waf

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"

	"github.com/corazawaf/coraza/v3/types"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// maxHeldBytes is the longest response that waits for the rules' verdict. Longer
// ones and streams are passed on as they come, and cut short if a rule objects.
const maxHeldBytes = 512 << 10

// inspectResponse runs the third and fourth phases.
func inspectResponse(x *exchange.Exchange, tx types.Transaction) {
	r := &x.Response
	for _, field := range r.Header.Fields() {
		tx.AddResponseHeader(string(field.Name), string(field.Value))
	}
	if stop(x, tx.ProcessResponseHeaders(r.Status, x.Request.Proto), nil) {
		return
	}
	if r.Body == nil || !tx.IsResponseBodyAccessible() || !tx.IsResponseBodyProcessable() {
		by, err := tx.ProcessResponseBody()
		stop(x, by, err)
		return
	}
	r.Body = &inspectedBody{source: r.Body, tx: tx}
	if r.ContentLength < 0 || r.ContentLength > maxHeldBytes {
		return
	}
	held, err := io.ReadAll(r.Body)
	r.Body = bytes.NewReader(held)
	if !stop(x, tx.Interruption(), nil) && err != nil {
		x.Fail(http.StatusBadGateway, err)
	}
}

// inspectedBody shows the rules each piece before it hands that on.
type inspectedBody struct {
	source io.Reader
	tx     types.Transaction
}

func (b *inspectedBody) Read(p []byte) (int, error) {
	n, readErr := b.source.Read(p)
	by, _, err := b.tx.WriteResponseBody(p[:n])
	if by == nil && err == nil && errors.Is(readErr, io.EOF) {
		by, err = b.tx.ProcessResponseBody()
	}
	if by != nil {
		return 0, blockedBy(by)
	}
	return n, cmp.Or(err, readErr)
}
