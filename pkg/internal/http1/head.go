package http1

import (
	"bytes"
	"net/http"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// The versions of the protocol.
const (
	Proto10 = "HTTP/1.0"
	Proto11 = "HTTP/1.1"
)

// Lengths of a body that are not a number of bytes.
const (
	Chunked    = -1
	UntilClose = -2
)

// Request is a parsed request head. Its slices point into the head's text.
type Request struct {
	Method, Proto string
	// Target is in origin form. Host is from the request line if it has one.
	Target, Host []byte
	// Length is that of the body, or Chunked.
	Length int64
	// Close says that the client will send no other request.
	Close bool
}

// ParseRequest parses what Reader.Head returned, and appends its fields to
// header. With an error, it returns as much of the request line as was good.
func ParseRequest(head []byte, header *exchange.Header) (Request, error) {
	line, rest := cutLine(head)
	request, err := parseRequestLine(line)
	if err != nil {
		return request, err
	}
	found, err := parseFields(rest, header)
	if err != nil {
		return request, err
	}
	if found.hosts > 1 || found.hosts == 0 && request.Proto == Proto11 {
		return request, exchange.ErrBadHost
	}
	if request.Host == nil {
		request.Host = found.host
	}
	request.Close = found.closes(request.Proto)
	request.Length, err = found.length(request.Proto, 0)
	return request, err
}

func parseRequestLine(line []byte) (request Request, err error) {
	method, line, _ := bytes.Cut(line, []byte{' '})
	target, version, _ := bytes.Cut(line, []byte{' '})
	name := methodName(method)
	if name == "" || !exchange.ValidTarget(target) {
		return request, ErrMalformed
	}
	if request.Proto, err = parseVersion(version); err != nil {
		return request, err
	}
	request.Method, request.Target = name, target
	if target[0] != '/' {
		if scheme, rest, _ := bytes.Cut(target, []byte("://")); exchange.EqualFold(scheme, "http") || exchange.EqualFold(scheme, "https") {
			request.Host, request.Target = splitAbsolute(rest)
		}
	}
	return request, nil
}

func splitAbsolute(url []byte) (host, target []byte) {
	end := bytes.IndexAny(url, "/?")
	switch {
	case end < 0:
		return url[:len(url):len(url)], []byte{'/'}
	case url[end] == '?':
		return url[:end], append([]byte{'/'}, url[end:]...)
	default:
		return url[:end], url[end:]
	}
}

// methodName returns "" for what nginx would not take as a method.
func methodName(method []byte) string {
	for _, common := range [...]string{
		http.MethodGet, http.MethodPost, http.MethodHead, http.MethodPut, http.MethodDelete, http.MethodPatch, http.MethodOptions,
	} {
		if string(method) == common {
			return common
		}
	}
	for _, b := range method {
		if (b < 'A' || b > 'Z') && b != '-' && b != '_' {
			return ""
		}
	}
	return string(method)
}

func parseVersion(version []byte) (string, error) {
	switch {
	case string(version) == Proto11:
		return Proto11, nil
	case string(version) == Proto10:
		return Proto10, nil
	case len(version) == len(Proto11) && bytes.HasPrefix(version, []byte("HTTP/")):
		return "", ErrVersion
	default:
		return "", ErrMalformed
	}
}

// Response is a parsed response head.
type Response struct {
	Status int
	// Reason is the text after the status, if it is fit to be passed on.
	Reason []byte
	// Length is that of the body, Chunked or UntilClose, as if there were one.
	Length int64
	// Close says that the connection cannot be used again.
	Close bool
}

// ParseResponse parses what Reader.Head returned, and appends its fields to
// header.
func ParseResponse(head []byte, header *exchange.Header) (Response, error) {
	line, rest := cutLine(head)
	version, line, _ := bytes.Cut(line, []byte{' '})
	code, reason, _ := bytes.Cut(bytes.TrimLeft(line, " "), []byte{' '})
	proto, err := parseVersion(version)
	status, valid := parseLength(code)
	if err != nil || !valid || len(code) != 3 || status < 100 {
		return Response{}, ErrMalformed
	}
	found, err := parseFields(rest, header)
	if err != nil {
		return Response{}, err
	}
	if !exchange.ValidValue(reason) {
		reason = nil
	}
	length, err := found.length(proto, UntilClose)
	return Response{Status: int(status), Reason: reason, Length: length, Close: found.closes(proto)}, err
}

// HasBody reports whether the answer to a method with a status has a body.
func HasBody(method string, status int) bool {
	return method != http.MethodHead && status >= http.StatusOK &&
		status != http.StatusNoContent && status != http.StatusNotModified
}

func cutLine(text []byte) (line, rest []byte) {
	line = text
	if end := bytes.IndexByte(text, '\n'); end >= 0 { //nolint:modernize // Cut adds two calls to each header.
		line, rest = text[:end], text[end+1:]
	}
	if last := len(line) - 1; last >= 0 && line[last] == '\r' {
		line = line[:last]
	}
	return line, rest
}
