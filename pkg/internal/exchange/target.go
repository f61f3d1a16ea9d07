package exchange

import (
	"bytes"
	"encoding/hex"
	"errors"
)

// Reasons to refuse a request with 400.
var (
	ErrBadPath = errors.New("the path is malformed or climbs above the root")
	ErrBadHost = errors.New("the host is malformed")
)

// SetTarget fills in the request's Target, Path and Query from the target of
// its request line, which must last as long as the exchange.
func (x *Exchange) SetTarget(target []byte) (err error) {
	x.Request.Target = target
	x.Request.Path, x.Request.Query, err = x.splitTarget(target)
	return err
}

func (x *Exchange) splitTarget(target []byte) (path, query []byte, err error) {
	if len(target) == 0 || target[0] != '/' {
		return nil, nil, ErrBadPath
	}
	target, _, _ = bytes.Cut(target, []byte{'#'})
	path, query, _ = bytes.Cut(target, []byte{'?'})
	if isPlainPath(path) {
		return path, query, nil
	}
	if path, err = decodePath(x.Keep(path)); err != nil {
		return nil, nil, err
	}
	path, err = cleanPath(path)
	return path, query, err
}

// isPlainPath reports whether decoding and cleaning would change nothing.
func isPlainPath(path []byte) bool {
	for i := 1; i < len(path); i++ {
		if b := path[i]; b == '%' || path[i-1] == '/' && (b == '/' || b == '.') {
			return false
		}
	}
	return true
}

// decodePath undoes percent-encoding in place, exactly once.
func decodePath(path []byte) ([]byte, error) {
	decoded := path[:0]
	for i := 0; i < len(path); i++ {
		b := [1]byte{path[i]}
		if b[0] == '%' {
			if i+2 >= len(path) {
				return nil, ErrBadPath
			}
			if _, err := hex.Decode(b[:], path[i+1:i+3]); err != nil || b[0] == 0 {
				return nil, ErrBadPath
			}
			i += 2
		}
		decoded = append(decoded, b[0])
	}
	return decoded, nil
}

// cleanPath merges slashes and resolves dot segments in place. Unlike
// path.Clean it keeps a final slash, and refuses to climb above the root.
func cleanPath(path []byte) ([]byte, error) {
	clean := path[:1]
	for rest, more := path[1:], true; more; {
		var segment []byte
		segment, rest, more = bytes.Cut(rest, []byte{'/'})
		switch string(segment) {
		case "", ".":
		case "..":
			if len(clean) == 1 {
				return nil, ErrBadPath
			}
			clean = clean[:bytes.LastIndexByte(clean[:len(clean)-1], '/')+1]
		default:
			if clean = append(clean, segment...); more {
				clean = append(clean, '/')
			}
		}
	}
	return clean, nil
}

func hasDotSegment(path []byte) bool {
	for segment := range bytes.SplitSeq(path, []byte{'/'}) {
		if string(segment) == "." || string(segment) == ".." {
			return true
		}
	}
	return false
}

var authorityByte = newByteSet(func(b byte) bool { return isAlphanumeric(b) || isOneOf(b, "!$%&'()*+,-.:;=[]_~") })

// SetAuthority fills in the request's Authority and Host from a Host header,
// which must last as long as the exchange.
func (x *Exchange) SetAuthority(authority []byte) error {
	host := bytes.TrimSuffix(WithoutPort(authority), []byte{'.'})
	if len(host) == 0 || !all(authority, &authorityByte) || bytes.Contains(authority, []byte("..")) {
		return ErrBadHost
	}
	for _, b := range host {
		if b != lower(b) {
			host = bytes.ToLower(host)
			break
		}
	}
	x.Request.Authority, x.Request.Host = authority, host
	return nil
}

// WithoutPort returns the host of "host:port". An IPv6 address keeps its
// brackets.
func WithoutPort(authority []byte) []byte {
	if len(authority) > 0 && authority[0] == '[' {
		return authority[:bytes.IndexByte(authority, ']')+1]
	}
	host, _, _ := bytes.Cut(authority, []byte{':'})
	return host
}
