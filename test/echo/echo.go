// Package echo is a backend that tells what it was sent.
package echo

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"golang.org/x/net/websocket"
)

// Reply is the body of every answer, as JSON.
type Reply struct {
	// Backend is the name of the backend that answered.
	Backend           string
	Method, Host, URI string
	Header            http.Header
	BodyBytes         int64
}

// Handler answers requests with a Reply, and sends WebSocket messages back.
func Handler(name string) http.Handler {
	sockets := websocket.Handler(func(conn *websocket.Conn) {
		_, _ = io.Copy(conn, conn) // It ends when the client leaves.
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
			sockets.ServeHTTP(w, r)
			return
		}
		size, err := io.Copy(io.Discard, r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		// The client reports an answer that was cut short.
		_ = json.NewEncoder(w).Encode(Reply{Backend: name, Method: r.Method, Host: r.Host, URI: r.RequestURI, Header: r.Header, BodyBytes: size})
	})
}
