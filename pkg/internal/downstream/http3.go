package downstream

import (
	"context"
	"net/http"
	"sync"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
)

// ServeHTTP3 answers requests until the QUIC connection ends. The client has no
// Stream or Socket.
func (c *Client) ServeHTTP3(conn *quic.Conn) {
	limits := c.Site.Limits()
	var handlers sync.RWMutex
	server := &http3.Server{
		MaxHeaderBytes: limits.HeaderBytes, IdleTimeout: limits.IdleTimeout,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			handlers.RLock()
			defer handlers.RUnlock()
			c.serveStream(w, r)
		}),
	}
	goAway := sync.OnceFunc(func() {
		go func() { _ = server.Shutdown(context.WithoutCancel(c.Session.ctx)) }()
	})
	c.Session.Busy()
	c.Session.goAway.Store(&goAway)
	_ = server.ServeQUICConn(conn)
	handlers.Lock()
	defer handlers.Unlock()
}
