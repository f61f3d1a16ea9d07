// Package fetch gets small documents on the proxy's own account, through the
// same pools and under the same rules as any call to a target that a tenant names.
package fetch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
)

const (
	timeout  = 10 * time.Second
	maxBytes = 1 << 20
)

// Client follows no redirects, and takes only a 200 for an answer.
type Client struct{ direct exchange.Handler }

// New returns a client that checks certificates against the authorities in a
// Secret, or the system's if that is empty.
func New(env filter.Env, authorities string) (Client, error) {
	direct, err := env.Direct(model.Transport{
		TLS: &model.BackendTLS{Secret: authorities, Verify: true, SendName: true}, TotalTimeout: timeout,
	}, filter.Tenant)
	return Client{direct}, err
}

// Get returns the document at a URL.
func (c Client) Get(ctx context.Context, target string) ([]byte, error) {
	x := exchange.New(ctx, &exchange.Conn{}, nil)
	defer x.Release()
	x.Request.Method = http.MethodGet
	return c.send(x, target)
}

// Post sends a form.
func (c Client) Post(ctx context.Context, target, authorization string, form url.Values) ([]byte, error) {
	x := exchange.New(ctx, &exchange.Conn{}, nil)
	defer x.Release()
	body := form.Encode()
	x.Request.Method, x.Request.Body, x.Request.ContentLength = http.MethodPost, strings.NewReader(body), int64(len(body))
	x.Request.Header.AddString("Content-Type", "application/x-www-form-urlencoded")
	x.Request.Header.AddString("Authorization", authorization)
	return c.send(x, target)
}

func (c Client) send(x *exchange.Exchange, target string) ([]byte, error) {
	x.Request.Proto, x.Request.Target = "HTTP/1.1", []byte{'/'}
	x.Request.Header.AddString("Accept", "application/json")
	x.Request.Header.AddString("User-Agent", "lintel")
	if err := x.Outbound.SetURL([]byte(target)); err != nil {
		return nil, err
	}
	c.direct.Serve(x)
	switch reply := &x.Response; {
	case x.Err != nil:
		return nil, fmt.Errorf("calling %s: %w", x.Outbound.Address, x.Err)
	case reply.Status != http.StatusOK || reply.Body == nil:
		return nil, fmt.Errorf("%s answered %d, and no document", x.Outbound.Address, reply.Status)
	}
	document, err := io.ReadAll(io.LimitReader(x.Response.Body, maxBytes+1))
	if len(document) > maxBytes {
		return nil, fmt.Errorf("%s sent more than %d bytes", x.Outbound.Address, maxBytes)
	}
	return document, err
}
