package compare

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lintel.dev/lintel/pkg/internal/routes"
)

// maxLineBytes bounds a line of an access log.
const maxLineBytes = 1 << 20

// Log is the requests of an access log, and the count of the lines that gave none.
type Log struct {
	Requests []Request
	// Writes are never sent. Hostless requests could not be given a host. Others are not requests.
	Writes, Hostless, Others int
}

func (l *Log) String() string {
	return fmt.Sprintf("Distinct requests in the log: %d. Left out: %d writes, %d with no known host, %d other lines.", len(l.Requests), l.Writes, l.Hostless, l.Others)
}

// HostFinder supplies the host for a line that names only its upstream, as in the default format. It may return none.
type HostFinder func(upstream, target string) (string, error)

// ReadLog reads ingress-nginx's default format, or lines of JSON, until it has limit distinct requests and one more.
func ReadLog(in io.Reader, limit int, findHost HostFinder) (*Log, error) {
	var (
		log  Log
		list requestList
	)
	lines := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	for len(list.requests) <= limit && lines.Scan() {
		e := parseLine(lines.Text())
		if e.host == "" && safe(e.method) {
			var err error
			if e.host, err = findHost(e.upstream, e.target); err != nil {
				return nil, err
			}
		}
		switch {
		case e.method == "":
			log.Others++
		case !safe(e.method):
			log.Writes++
		case e.host == "":
			log.Hostless++
		case !list.add(e.method, e.scheme, e.host, e.target):
			log.Others++
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("reading the access log, whose lines may have 1 MiB: %w", err)
	}
	log.Requests = list.requests
	return &log, nil
}

type logEntry struct{ method, scheme, host, target, upstream string }

var (
	// The first quoted field is the request. Later ones are the client's own text, in which nginx escapes quotes.
	textLine    = regexp.MustCompile(`^[^"]*"([A-Z]+) (\S+) HTTP/[\d.]+"(?:.*" \d+ [\d.]+ \[([^\]]*)\])?`)
	requestLine = regexp.MustCompile(`^([A-Z]+) (\S+) HTTP/`)
	hexEscape   = regexp.MustCompile(`\\x[0-9A-Fa-f]{2}`)
)

// parseLine passes over whatever kubectl or a collector put in front of the entry.
func parseLine(line string) logEntry {
	if start := strings.Index(line, "{"); start >= 0 && !strings.Contains(line[:start], `"`) {
		return parseJSONLine(line[start:])
	}
	parts := textLine.FindStringSubmatch(line)
	if parts == nil {
		return logEntry{}
	}
	target := hexEscape.ReplaceAllStringFunc(parts[2], func(escape string) string { return "%" + escape[2:] })
	return logEntry{method: parts[1], target: target, upstream: parts[3]}
}

// parseJSONLine knows the fields by the names of nginx's variables, and by those in ingress-nginx's own example.
func parseJSONLine(line string) logEntry {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(line), &fields) != nil {
		return logEntry{}
	}
	first := func(names ...string) string {
		for _, name := range names {
			var text string
			if json.Unmarshal(fields[name], &text) == nil && text != "" && text != "-" {
				return text
			}
		}
		return ""
	}
	e := logEntry{
		method: first("method", "request_method"), host: first("host", "http_host", "vhost"),
		target: first("request_uri", "path", "uri"), upstream: first("proxy_upstream_name"),
	}
	if query := first("args", "query_string", "request_query"); query != "" && !strings.Contains(e.target, "?") {
		e.target += "?" + query
	}
	if parts := requestLine.FindStringSubmatch(first("request")); parts != nil {
		e.method, e.target = cmp.Or(e.method, parts[1]), parts[2]
	}
	if scheme := first("scheme"); slices.Contains(schemes, scheme) {
		e.scheme = scheme
	}
	return e
}

// Hosts holds the rules that lead to each upstream.
type Hosts map[string][]routes.Rule

// HostsOf files rules under their upstream's name in the log.
func HostsOf(rules []routes.Rule) Hosts {
	hosts := Hosts{}
	for _, rule := range rules {
		name := routes.Upstream(rule.Origin.Namespace, rule.Origin.Service, rule.Origin.ServicePort)
		hosts[name] = append(hosts[name], rule)
	}
	return hosts
}

// Find returns the host of the upstream's rule that has the longest path before the target, or else of its first.
func (h Hosts) Find(upstream, target string) (host string) {
	longest := -1
	for _, rule := range h[upstream] {
		path, shared := rule.ExamplePath(), 0
		if strings.HasPrefix(target, path) {
			shared = len(path)
		}
		if shared > longest {
			host, longest = rule.ExampleHost(), shared
		}
	}
	return host
}
