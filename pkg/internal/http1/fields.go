package http1

import (
	"bytes"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// framing collects the fields that say where a message and a connection end.
type framing struct {
	hosts, lengths, codings     int
	host, contentLength, coding []byte
	close, keepAlive            bool
}

// ParseFields appends the fields of a head that has no first line to header.
func ParseFields(text []byte, header *exchange.Header) error {
	_, err := parseFields(text, header)
	return err
}

func parseFields(text []byte, header *exchange.Header) (found framing, err error) {
	for {
		var line []byte
		if line, text = cutLine(text); len(line) == 0 {
			return found, nil
		}
		name, value, err := parseField(line)
		if err != nil {
			return found, err
		}
		if name != nil {
			field := exchange.Field{Name: name, Value: value}
			found.note(&field)
			header.Append(field)
		}
	}
}

// parseField refuses folded lines and space before the colon. A printable name
// that is no token is dropped, as nginx does: it yields no name.
func parseField(line []byte) (name, value []byte, err error) {
	colon := bytes.IndexByte(line, ':')
	if colon <= 0 {
		return nil, nil, ErrMalformed
	}
	name, value = line[:colon:colon], trimSpace(line[colon+1:])
	if !exchange.ValidValue(value) {
		return nil, nil, ErrMalformed
	}
	if exchange.ValidToken(name) {
		return name, value, nil
	}
	for _, b := range name {
		if b <= ' ' || b > '~' {
			return nil, nil, ErrMalformed
		}
	}
	return nil, nil, nil
}

func trimSpace(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	end := len(text)
	for end > 0 && (text[end-1] == ' ' || text[end-1] == '\t') {
		end--
	}
	return text[:end:end]
}

func (f *framing) note(field *exchange.Field) {
	switch {
	case field.Is("Host"):
		f.hosts, f.host = f.hosts+1, field.Value
	case field.Is("Content-Length"):
		f.lengths, f.contentLength = f.lengths+1, field.Value
	case field.Is("Transfer-Encoding"):
		f.codings, f.coding = f.codings+1, field.Value
	case field.Is("Connection"):
		f.close = f.close || exchange.ListHas(field.Value, "close")
		f.keepAlive = f.keepAlive || exchange.ListHas(field.Value, "keep-alive")
	}
}

func (f *framing) closes(proto string) bool { return f.close || proto == Proto10 && !f.keepAlive }

// length allows one statement of the length, and returns unstated for none.
func (f *framing) length(proto string, unstated int64) (int64, error) {
	switch {
	case f.lengths+f.codings == 0:
		return unstated, nil
	case f.lengths+f.codings > 1, f.codings == 1 && proto == Proto10:
		return 0, ErrFraming
	case f.codings == 1 && exchange.EqualFold(f.coding, "chunked"):
		return Chunked, nil
	case f.codings == 1:
		return 0, ErrCoding
	}
	if length, valid := parseLength(f.contentLength); valid {
		return length, nil
	}
	return 0, ErrFraming
}

// parseLength takes digits alone, and too few of them to overflow.
func parseLength(digits []byte) (length int64, valid bool) {
	for _, digit := range digits {
		if digit < '0' || digit > '9' {
			return 0, false
		}
		length = length*10 + int64(digit-'0')
	}
	return length, len(digits) > 0 && len(digits) <= 18
}
