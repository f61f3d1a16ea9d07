package fastcgi_test

import (
	"bytes"
	"io"
	"testing"

	"lintel.dev/lintel/pkg/internal/fastcgi"
)

const reply = "\x01\x06\x00\x01\x00\x02\x01\x00hi." + "\x01\x07\x00\x01\x00\x04\x00\x00oops" + "\x01\x06\x00\x01\x00\x01\x00\x00!" +
	"\x01\x03\x00\x01\x00\x08\x00\x00"

func TestOutputIsWholeOnlyWithItsEndRecord(t *testing.T) {
	for cut := range len(reply) + 1 {
		output := fastcgi.NewOutput(bytes.NewBufferString(reply[:cut]))
		text, err := io.ReadAll(output)
		if whole := cut == len(reply); whole != (err == nil) || whole && string(text)+string(output.Stderr) != "hi!oops" {
			t.Errorf("%d bytes gave %q and %q, %v", cut, text, output.Stderr, err)
		}
	}
}

func FuzzOutput(f *testing.F) {
	f.Add([]byte(reply))
	f.Fuzz(func(t *testing.T, stream []byte) {
		output := fastcgi.NewOutput(bytes.NewReader(stream))
		if text, _ := io.ReadAll(output); len(text)+len(output.Stderr) > len(stream) {
			t.Fatalf("%d bytes became %d", len(stream), len(text)+len(output.Stderr))
		}
	})
}
