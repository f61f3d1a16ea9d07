package upstream

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"syscall"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/http1"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/spool"
)

const (
	// inlineBody is what a socket takes without the backend reading. A longer
	// body is sent beside reading the response, which may come before its end.
	inlineBody = 32 << 10
	// maxInterim bounds the 1xx responses before the final one.
	maxInterim = 16
)

var errInterims = fmt.Errorf("%w: too many interim responses", http1.ErrMalformed)

type http1Carrier struct{}

func (http1Carrier) carry(c call) error {
	conn, err := c.conn()
	if err != nil {
		return err
	}
	conn.requests++
	t := newTrip(c, conn)
	if err = t.sendRequest(); err == nil {
		err = t.readResponse()
	}
	if err == nil {
		return nil
	}
	conn.close()
	if failure := t.upload.failure(); failure != nil {
		return failure
	}
	if conn.requests > 1 && t.received == 0 && (errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)) {
		return errStale
	}
	return err
}

func (t *trip) sendRequest() error {
	request := &t.x.Request
	block := spool.GetBlock()
	message := http1.Message{Head: t.appendHead(block[:0]), Body: request.Body, Length: request.ContentLength}
	message.Prompt = request.RewindBody()
	if request.Body != nil && (!message.Prompt || request.ContentLength > inlineBody) {
		t.startUpload(message, block)
		return nil
	}
	sent := message.Send(t.conn)
	spool.PutBlock(block)
	t.attempt().Sent = sent.Bytes
	if sent.ReadErr != nil {
		return requestBodyError{sent.ReadErr}
	}
	return sent.WriteErr
}

func (t *trip) appendHead(head []byte) []byte {
	x := t.x
	head = x.AppendOutboundTarget(append(append(head, x.Request.Method...), ' '))
	if t.Protocol == model.BackendHTTP10 {
		head = append(head, " HTTP/1.0\r\nHost: "...)
		t.keepalive.Disabled = true
	} else {
		head = append(head, " HTTP/1.1\r\nHost: "...)
	}
	head = append(x.AppendOutboundHost(head), '\r', '\n')
	head = t.appendConnection(head)
	EachField(x, func(field exchange.Field) { head = http1.AppendField(head, field.Name, field.Value) })
	if x.Request.Body != nil {
		head = http1.AppendLength(head, x.Request.ContentLength)
	} else if string(x.Request.Header.Get("Content-Length")) == "0" {
		head = http1.AppendLength(head, 0)
	}
	return append(head, '\r', '\n')
}

// appendConnection passes an upgrade on, unless a filter says otherwise.
func (t *trip) appendConnection(head []byte) []byte {
	upgrade, set := t.x.Outbound.Header.Lookup("Upgrade")
	if !set {
		upgrade = t.x.Request.Header.Get("Upgrade")
	}
	if t.upgrading = len(upgrade) > 0; t.upgrading {
		head = http1.AppendField(head, "Upgrade", upgrade)
	}
	switch connection, set := t.x.Outbound.Header.Lookup("Connection"); {
	case len(connection) > 0:
		t.keepalive.Disabled = t.keepalive.Disabled || exchange.ListHas(connection, "close")
		return http1.AppendField(head, "Connection", connection)
	case t.upgrading && !set:
		return append(head, "Connection: upgrade\r\n"...)
	case t.keepalive.Disabled:
		return append(head, "Connection: close\r\n"...)
	default:
		return head
	}
}

func (t *trip) readResponse() error {
	x := t.x
	for range maxInterim {
		head, err := t.conn.reader.Head(t.ResponseHeaderBytes, t.ResponseHeaderBytes)
		if err != nil {
			return err
		}
		t.received += int64(len(head))
		x.Upstream.Header.Clear()
		response, err := http1.ParseResponse(x.Keep(head), &x.Upstream.Header)
		switch {
		case err != nil:
			return err
		case response.Status == http.StatusSwitchingProtocols:
			return t.switchProtocols()
		case response.Status >= http.StatusOK:
			t.attempt().Header = time.Since(t.attempt().Start)
			t.keepalive.Disabled = t.keepalive.Disabled || response.Close
			t.adoptResponse(response.Status, response.Length)
			x.Response.SetReason(response.Reason)
			t.openBody(response)
			return nil
		case response.Status != http.StatusContinue:
			x.Interim(response.Status, &x.Upstream.Header)
		}
	}
	return errInterims
}

func (t *trip) switchProtocols() error {
	if !t.upgrading || !t.upload.complete() {
		return fmt.Errorf("%w: an upgrade that was not asked for", http1.ErrMalformed)
	}
	t.attempt().Header = time.Since(t.attempt().Start)
	t.adoptResponse(http.StatusSwitchingProtocols, -1)
	t.conn.socket.Untimed()
	t.x.Response.Tunnel, t.x.Response.TunnelTimeout = tunnel{t.conn}, t.ReadTimeout
	t.x.Response.SetSource(t)
	return nil
}
