package program

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Log collects a program's output, and may be read while it is written.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

// String returns all that has been written so far.
func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Tail returns as many of the last lines as help to explain a failure.
func (l *Log) Tail() string { return LastLines(l.String(), 40) }

// LastLines returns the last n lines of text.
func LastLines(text string, n int) string {
	lines := slices.Collect(strings.Lines(text))
	return strings.Join(lines[max(0, len(lines)-n):], "")
}

// WithOutput adds what a command printed to its error, if it has one.
func WithOutput[T string | []byte](output T, err error) error {
	if err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}
