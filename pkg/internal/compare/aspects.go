package compare

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// The aspects of an answer that are not plain headers.
const (
	aspectStatus      = "status"
	aspectRedirect    = "redirect"
	aspectCertificate = "certificate"
)

// framing headers describe a moment or a connection, or a body, which is not compared.
var framing = []string{"Age", "Connection", "Content-Length", "Date", "Keep-Alive", "Transfer-Encoding"}

// aspects returns an answer as named values, less what differs between any two answers.
func (a answer) aspects(ignored []string) map[string]string {
	values := map[string]string{aspectStatus: a.status, aspectCertificate: a.certificate}
	for name, lines := range a.header {
		switch {
		case slices.Contains(framing, name), slices.ContainsFunc(ignored, func(i string) bool { return strings.EqualFold(i, name) }):
		case name == "Location":
			values[aspectRedirect] = strings.Join(lines, ", ")
		case name == "Set-Cookie":
			values["header "+name] = describeCookies(lines)
		case name == "Expires":
			values["header "+name] = "(a date)"
		default:
			values["header "+name] = cmp.Or(strings.Join(lines, ", "), "(empty)")
		}
	}
	return values
}

// describeCookies leaves out values and dates. They vary, and a session's value does not belong in a report.
func describeCookies(lines []string) string {
	var cookies []string
	for _, line := range lines {
		cookie, err := http.ParseSetCookie(line)
		if err != nil {
			cookies = append(cookies, "(malformed)")
			continue
		}
		cookie.Value, cookie.Quoted, cookie.Expires = "...", false, time.Time{}
		cookies = append(cookies, cookie.String())
	}
	slices.Sort(cookies)
	return strings.Join(cookies, " | ")
}

// samples are one side's answers to the same request.
type samples []map[string]string

func (s samples) values(aspect string) []string {
	values := make([]string, len(s))
	for i, sample := range s {
		values[i] = sample[aspect]
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// differences returns the aspects in which the two sides never agreed.
func differences(before, after samples) []Change {
	aspects := map[string]string{}
	for _, sample := range slices.Concat(before, after) {
		maps.Copy(aspects, sample)
	}
	// Answers with different statuses differ in most headers too, which would only hide the cause.
	_, statusDiffers := differs(aspectStatus, before, after)
	var changes []Change
	for _, aspect := range slices.Sorted(maps.Keys(aspects)) {
		change, found := differs(aspect, before, after)
		unanswered := aspect == aspectCertificate && (change.Old == "" || change.New == "")
		if found && !unanswered && (!statusDiffers || !strings.HasPrefix(aspect, "header ")) {
			changes = append(changes, change)
		}
	}
	return changes
}

func differs(aspect string, before, after samples) (Change, bool) {
	olds, news := before.values(aspect), after.values(aspect)
	// A value that the old side never repeats, such as an ID, can only be told present or absent.
	if len(before) > 1 && len(olds) == len(before) && aspect != aspectStatus && aspect != aspectCertificate {
		olds, news = blur(aspect, olds), blur(aspect, news)
	}
	agreed := slices.ContainsFunc(olds, func(value string) bool { return slices.Contains(news, value) })
	return Change{Aspect: aspect, Old: strings.Join(olds, " or "), New: strings.Join(news, " or ")}, !agreed
}

func blur(aspect string, values []string) []string {
	for i, value := range values {
		if aspect == aspectRedirect { // A sign-in's state is in the query.
			values[i], _, _ = strings.Cut(value, "?")
		} else if value != "" {
			values[i] = "(varies)"
		}
	}
	return slices.Compact(values)
}
