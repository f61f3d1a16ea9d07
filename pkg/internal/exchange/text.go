package exchange

import "strings"

// Text is a string or its bytes.
type Text interface{ ~string | ~[]byte }

// byteSet says of each byte whether it belongs.
type byteSet [256]bool

func newByteSet(belongs func(b byte) bool) (set byteSet) {
	for b := range set {
		set[b] = belongs(byte(b))
	}
	return set
}

func isAlphanumeric(b byte) bool { return '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z' }

func isOneOf(b byte, chars string) bool { return strings.IndexByte(chars, b) >= 0 }

var (
	tokenByte  = newByteSet(func(b byte) bool { return isAlphanumeric(b) || isOneOf(b, "!#$%&'*+-.^_`|~") })
	valueByte  = newByteSet(func(b byte) bool { return b >= ' ' && b != 0x7f || b == '\t' })
	targetByte = newByteSet(func(b byte) bool { return b > ' ' && b != 0x7f })
	// pathByte is what nginx leaves unescaped in a path that it rewrote.
	pathByte = newByteSet(func(b byte) bool { return b > ' ' && b < 0x7f && !isOneOf(b, "\"#%<>?\\^`{|}") })
)

func all[T Text](text T, set *byteSet) bool {
	for i := range len(text) {
		if !set[text[i]] {
			return false
		}
	}
	return true
}

// ValidToken reports whether text can be a header name or a method.
func ValidToken[T Text](text T) bool { return len(text) > 0 && all(text, &tokenByte) }

// ValidValue reports whether text can be a header value.
func ValidValue[T Text](text T) bool {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; len(text) >= 8; text = text[8:] {
		word := uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16 | uint64(text[3])<<24 |
			uint64(text[4])<<32 | uint64(text[5])<<40 | uint64(text[6])<<48 | uint64(text[7])<<56
		// Only a byte below the space, or DEL, sets a high bit that was clear.
		if ((word-' '*ones)|((word^(0x7f*ones))-ones))&^word&highBits != 0 {
			break
		}
	}
	return all(text, &valueByte)
}

// ValidTarget reports whether text can stand in a request line.
func ValidTarget[T Text](text T) bool { return len(text) > 0 && all(text, &targetByte) }

// EqualFold compares ASCII text without regard to letter case.
func EqualFold[A, B Text](a A, b B) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) {
		if a[i] != b[i] && lower(a[i]) != lower(b[i]) {
			return false
		}
	}
	return true
}

// HasPrefixFold is EqualFold for the start of text.
func HasPrefixFold(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && EqualFold(text[:len(prefix)], prefix)
}

func lower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b + 'a' - 'A'
	}
	return b
}

// AppendEscapedPath appends a decoded path in the form for a request line.
func AppendEscapedPath(dst, path []byte) []byte { return appendEscaped(dst, path, &pathByte) }

// appendEscaped percent-encodes the bytes that are not in keep.
func appendEscaped[T Text](dst []byte, text T, keep *byteSet) []byte {
	const digits = "0123456789ABCDEF"
	if all(text, keep) {
		return append(dst, text...)
	}
	for i := range len(text) {
		if b := text[i]; keep[b] {
			dst = append(dst, b)
		} else {
			dst = append(dst, '%', digits[b>>4], digits[b&15])
		}
	}
	return dst
}
