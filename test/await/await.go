// Package await waits for conditions in black-box tests.
package await

import (
	"testing"
	"time"
)

const (
	// patience is generous because it is only ever spent on a test that fails.
	patience     = 2 * time.Minute
	firstPause   = 20 * time.Millisecond
	longestPause = 500 * time.Millisecond
)

// Until polls check until it returns nil. If that takes too long, the test
// fails with what was awaited and with check's last error.
func Until(t testing.TB, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("Waited %v for %s: %v", patience, what, err)
		}
		time.Sleep(pause)
	}
}
