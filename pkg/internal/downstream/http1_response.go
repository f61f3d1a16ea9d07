package downstream

import (
	"crypto/tls"
	"net/http"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/gather"
	"lintel.dev/lintel/pkg/internal/http1"
	"lintel.dev/lintel/pkg/internal/relay"
	"lintel.dev/lintel/pkg/internal/silence"
	"lintel.dev/lintel/pkg/internal/spool"
)

// maxSkip is the most of an unwanted body that is read to keep a connection.
const maxSkip = 256 << 10

// Interim implements exchange.Downstream.
func (h *http1Conn) Interim(status int, header *exchange.Header) {
	if h.head.Proto != http1.Proto11 {
		return
	}
	head := append(appendFields(http1.AppendStatusLine(nil, status, nil), header), '\r', '\n')
	h.writeMu.Lock()
	defer h.writeMu.Unlock()
	_, _ = h.Stream.Write(head)
}

func appendFields(head []byte, header *exchange.Header) []byte {
	for _, field := range header.Fields() {
		if !http1.IsHopByHop(&field) {
			head = http1.AppendField(head, field.Name, field.Value)
		}
	}
	return head
}

// respond sends the response. Last says that the connection is to end with it.
func (h *http1Conn) respond(x *exchange.Exchange, last bool) sequel {
	response := &x.Response
	if !h.body.done.Load() {
		h.writeMu.Lock()
		last = last || h.owesContinue || h.head.Length < 0 || h.head.Length-h.body.received.Load() > maxSkip
		h.owesContinue = false
		h.writeMu.Unlock()
	}
	h.Socket.WriteTimeout = h.limits.SendTimeout
	if silent(x) {
		return closeNow
	}
	if response.Tunnel != nil {
		h.tunnel(x)
		return closeNow
	}

	block := spool.GetBlock()
	defer spool.PutBlock(block)
	message := h.frame(response, appendHead(block[:0], response))
	if last = last || message.Length == http1.UntilClose; last {
		message.Head = append(message.Head, "Connection: close\r\n\r\n"...)
	} else {
		message.Head = append(message.Head, "Connection: keep-alive\r\n\r\n"...)
	}
	sent := h.send(&message)
	x.Sent, x.BodySent = sent.Bytes, sent.BodyBytes
	if sent.ReadErr != nil {
		x.Err = sent.ReadErr
	}
	if last || sent.ReadErr != nil || sent.WriteErr != nil {
		return closeNow
	}
	return keepOpen
}

func (h *http1Conn) send(message *http1.Message) http1.Sent {
	if secure, is := h.Stream.(*tls.Conn); is {
		return message.Send(records{secure})
	}
	if body, can := message.Body.(http1.Splicer); can {
		if sent, possible := body.Splice(*message, h.Socket); possible {
			return sent
		}
	}
	return message.Send(h.Stream)
}

// records sends all TLS records of a write with one system call.
type records struct{ *tls.Conn }

func (r records) Write(p []byte) (int, error) {
	beneath, gathers := r.NetConn().(*gather.Conn)
	if !gathers || len(p) <= gather.RecordBytes {
		return r.Conn.Write(p)
	}
	beneath.Hold()
	n, err := r.Conn.Write(p)
	if flushErr := beneath.Flush(); flushErr != nil {
		return 0, flushErr
	}
	return n, err
}

func appendHead(head []byte, response *exchange.Response) []byte {
	head = http1.AppendStatusLine(head, response.Status, response.Reason())
	if !response.Header.Has("Date") {
		head = http1.AppendField(head, "Date", date())
	}
	return appendFields(head, &response.Header)
}

// frame decides how the client will find the end of the body.
func (h *http1Conn) frame(response *exchange.Response, head []byte) http1.Message {
	message := http1.Message{Head: head}
	switch {
	case !http1.HasBody(h.head.Method, response.Status):
		if response.ContentLength > 0 && response.Status != http.StatusNoContent ||
			response.ContentLength == 0 && http1.HasBody(http.MethodGet, response.Status) {
			message.Head = http1.AppendLength(head, response.ContentLength)
		}
		return message
	case response.Body == nil:
		message.Head = http1.AppendLength(head, 0)
		return message
	case response.ContentLength >= 0 || h.head.Proto == http1.Proto11:
		message.Length = max(response.ContentLength, http1.Chunked)
		message.Head = http1.AppendLength(head, message.Length)
	default:
		message.Length = http1.UntilClose
	}
	message.Body, message.Trailer, message.Prompt = response.Body, &response.Trailer, response.BodyIsPrompt()
	return message
}

func (h *http1Conn) tunnel(x *exchange.Exchange) {
	head := append(appendHead(nil, &x.Response), "Connection: upgrade\r\n\r\n"...)
	if _, err := h.Stream.Write(head); err != nil {
		return
	}
	h.Socket.Untimed()
	received, sent := relay.Join(clientTunnel{h}, x.Response.Tunnel, x.Response.TunnelTimeout)
	x.Received, x.BodySent, x.Sent = x.Received+received, sent, int64(len(head))+sent
}

// clientTunnel is the connection after an upgrade, with what was read early.
type clientTunnel struct{ *http1Conn }

func (t clientTunnel) Read(p []byte) (int, error)  { return t.reader.Read(p) }
func (t clientTunnel) Write(p []byte) (int, error) { return t.Stream.Write(p) }
func (t clientTunnel) CloseWrite() error           { return silence.CloseWrite(t.Stream) }
func (t clientTunnel) Close() error                { return t.Socket.Close() }
