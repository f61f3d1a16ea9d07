package subfilter

import (
	"io"
	"slices"
	"unicode"

	"lintel.dev/lintel/pkg/internal/exchange"
)

const readSize = 16 << 10

// replacer holds back only what may be the start of a match, so a stream is
// not delayed.
type replacer struct {
	source io.Reader
	repeat bool
	rules  []replacement
	// starts says which bytes can begin a match.
	starts [256]bool

	buffer []byte
	// unscanned is in buffer. Ready goes out before anything more is scanned.
	unscanned, ready []byte
	// err is how the source ended, once it has.
	err error
}

type replacement struct{ find, replace []byte }

func (r *replacer) add(find, replace []byte) {
	if len(find) == 0 {
		return
	}
	r.rules = append(r.rules, replacement{find, replace})
	r.starts[find[0]] = true
	if first := rune(find[0]); first <= unicode.MaxASCII {
		r.starts[unicode.ToLower(first)], r.starts[unicode.ToUpper(first)] = true, true
	}
}

func (r *replacer) Read(p []byte) (n int, err error) {
	for n < len(p) {
		switch {
		case len(r.ready) > 0:
			copied := copy(p[n:], r.ready)
			r.ready, n = r.ready[copied:], n+copied
		case r.scan():
		case n > 0:
			return n, nil
		case r.err != nil:
			return 0, r.err
		default:
			r.fill()
		}
	}
	return n, nil
}

// scan makes the next piece ready. It is false if that needs more input.
func (r *replacer) scan() bool {
	for at, b := range r.unscanned {
		if !r.starts[b] {
			continue
		}
		rule, whole := r.ruleAt(r.unscanned[at:])
		switch {
		case rule < 0:
			continue
		case at > 0 || !whole:
			r.ready, r.unscanned = r.unscanned[:at], r.unscanned[at:]
			return at > 0
		}
		r.ready, r.unscanned = r.rules[rule].replace, r.unscanned[len(r.rules[rule].find):]
		if !r.repeat {
			r.rules = slices.Delete(r.rules, rule, rule+1)
		}
		return true
	}
	r.ready, r.unscanned = r.unscanned, nil
	return len(r.ready) > 0
}

// ruleAt returns the first rule that matches at the start of text, or that may
// once more has been read; else -1.
func (r *replacer) ruleAt(text []byte) (index int, whole bool) {
	for i, rule := range r.rules {
		length := min(len(rule.find), len(text))
		whole := length == len(rule.find)
		if (whole || r.err == nil) && exchange.EqualFold(text[:length], rule.find[:length]) {
			return i, whole
		}
	}
	return -1, false
}

func (r *replacer) fill() {
	r.buffer = slices.Grow(append(r.buffer[:0], r.unscanned...), readSize)
	held := len(r.buffer)
	n, err := r.source.Read(r.buffer[held:cap(r.buffer)])
	r.unscanned, r.err = r.buffer[:held+n], err
}
