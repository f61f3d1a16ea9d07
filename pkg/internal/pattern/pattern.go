// Package pattern runs the PCRE-style expressions that users write: in linear
// time where package regexp accepts them, and else under a time limit.
package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dlclark/regexp2/v2"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
)

const (
	// MaxLength bounds the source of a pattern.
	MaxLength = 4096
	// matchTimeout bounds one backtracking match. It is wall time, and so
	// leaves room for a busy machine.
	matchTimeout = 250 * time.Millisecond
)

// ErrTooSlow means that a match was given up. The caller must refuse the
// request: taking it for "no match" could pass a guard.
var ErrTooSlow = errors.New("the pattern took too long to match")

// Pattern is safe for concurrent use.
type Pattern struct {
	linear       *regexp.Regexp
	backtracking *regexp2.Regexp
	// names has an entry for each group, empty if it is unnamed.
	names []string
}

// Compile returns an error that can be shown to the pattern's author.
func Compile(from model.Pattern) (*Pattern, error) {
	if len(from.Source) > MaxLength {
		return nil, fmt.Errorf("the pattern is longer than %d bytes", MaxLength)
	}
	source := from.Source
	if from.IgnoreCase {
		source = "(?i)" + source
	}
	if linear, err := regexp.Compile(source); err == nil {
		return &Pattern{linear: linear, names: linear.SubexpNames()}, nil
	}
	options := regexp2.RE2
	if from.IgnoreCase {
		options |= regexp2.IgnoreCase
	}
	backtracking, err := regexp2.Compile(from.Source, options, regexp2.OptionMaintainCaptureOrder())
	if err != nil {
		return nil, syntaxError(err, from.Source)
	}
	backtracking.MatchTimeout = matchTimeout
	names := backtracking.GetGroupNames()
	for i, name := range names {
		if _, err := strconv.Atoi(name); err == nil {
			names[i] = ""
		}
	}
	return &Pattern{backtracking: backtracking, names: names}, nil
}

// syntaxError makes one short line of regexp2's error, which repeats the pattern and parts of it as they are.
func syntaxError(err error, source string) error {
	reason := strings.TrimSuffix(err.Error(), " in `"+source+"`")
	if strings.ContainsFunc(reason, unicode.IsControl) {
		return fmt.Errorf("%.100q", reason)
	}
	return fmt.Errorf("%.200s", reason)
}

// Names returns the name of each group, or "" for one that has none.
func (p *Pattern) Names() []string { return p.names }

// Match reports whether the pattern is found in subject.
func (p *Pattern) Match(subject []byte) (bool, error) {
	if p.linear != nil {
		return p.linear.Match(subject), nil
	}
	found, err := p.backtracking.MatchString(string(subject))
	if err != nil {
		return false, ErrTooSlow
	}
	return found, nil
}

// Find returns the start and end of the match and of each group, as
// regexp.FindSubmatchIndex does, or nil.
func (p *Pattern) Find(subject []byte) ([]int, error) {
	if p.linear != nil {
		return p.linear.FindSubmatchIndex(subject), nil
	}
	match, err := p.backtracking.FindStringMatch(string(subject))
	if err != nil {
		return nil, ErrTooSlow
	}
	if match == nil {
		return nil, nil
	}
	var bounds []int
	for _, group := range match.Groups() {
		start, length := -1, 0
		if len(group.Captures) > 0 {
			start, length = group.ByteRange()
		}
		bounds = append(bounds, start, start+length)
	}
	return bounds, nil
}

// Capture is Match that, on success, makes the groups the exchange's $1 to $9
// and named variables. A pattern without groups leaves those as they are.
// Subject must last as long as the exchange.
func (p *Pattern) Capture(x *exchange.Exchange, subject []byte) (bool, error) {
	if len(p.names) == 1 {
		return p.Match(subject)
	}
	bounds, err := p.Find(subject)
	if bounds == nil {
		return false, err
	}
	clear(x.Vars.Groups[:])
	for i, name := range p.names {
		var text []byte
		if start, end := bounds[2*i], bounds[2*i+1]; start >= 0 {
			text = subject[start:end:end]
		}
		if i < len(x.Vars.Groups) {
			x.Vars.Groups[i] = text
		}
		if name != "" {
			x.Vars.Set(name, text)
		}
	}
	return true, nil
}
