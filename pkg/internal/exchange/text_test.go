package exchange_test

import (
	"bytes"
	"testing"

	"lintel.dev/lintel/pkg/internal/exchange"
)

func TestValidValueJudgesEachByteInEachPlace(t *testing.T) {
	for _, filler := range []byte{' ', '\t', 'a', '~', 0x80, 0xff} {
		for b := range 256 {
			for at := range 19 {
				text := bytes.Repeat([]byte{filler}, 19)
				text[at] = byte(b)
				if want := b >= ' ' && b != 0x7f || b == '\t'; exchange.ValidValue(text) != want || exchange.ValidValue(string(text)) != want {
					t.Fatalf("%q: want %v", text, want)
				}
			}
		}
	}
}
