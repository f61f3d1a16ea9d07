package ranges

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// FuzzRange holds that a range which is served lies within the body, and is the one that net/http serves.
func FuzzRange(f *testing.F) {
	for _, seed := range []string{"bytes=0-0", "bytes=-3", "bytes=7-", "bytes=5-2", "bytes=1-2,4-5", "bytes=1-4611686018427387903"} {
		f.Add(seed, uint8(10))
	}
	f.Fuzz(func(t *testing.T, header string, size uint8) {
		start, end, valid := parse(header, int64(size))
		if !valid || start >= end {
			return
		}
		request, reference := &http.Request{Method: http.MethodGet, Header: http.Header{"Range": {header}}}, httptest.NewRecorder()
		reference.Header().Set("Content-Type", "text/plain")
		http.ServeContent(reference, request, "", time.Time{}, strings.NewReader(strings.Repeat("x", int(size))))
		if ours, theirs := fmt.Sprintf("bytes %d-%d/%d", start, end-1, size), reference.Header().Get("Content-Range"); ours != theirs {
			t.Errorf("we serve %s, and net/http %q", ours, theirs)
		}
	})
}
