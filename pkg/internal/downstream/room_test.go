package downstream

import (
	"io"
	"runtime/debug"
	"testing"
)

// Caches or a large configuration may fill the memory for good, and every browser sends several requests at once.
func TestAFewStreamsAreLetInHoweverShortMemoryIs(t *testing.T) {
	session := new(Sessions).Open(io.NopCloser(nil))
	defer session.Close()
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1))
	admitted := 0
	for range 2 * fewStreams {
		if session.openStream() {
			admitted++
		}
	}
	if want := 1 + min(fewStreams, clientDescriptors()/2); admitted != want {
		t.Errorf("%d streams were let in, want %d", admitted, want)
	}
}
