package dataplane

import (
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/tally"
)

const serverErrors = 5

type counters struct {
	// responses are counted by the first digit of their status.
	responses                 [serverErrors + 1]atomic.Int64
	retries, failedHandshakes atomic.Int64
	hosts                     tally.Table
}

// Counts are totals since the proxy started.
type Counts struct {
	Requests, ServerErrors int64
}

// Counts returns the number of HTTP requests answered so far.
func (p *Proxy) Counts() Counts {
	counts := Counts{ServerErrors: p.counts.responses[serverErrors].Load()}
	for class := range p.counts.responses {
		counts.Requests += p.counts.responses[class].Load()
	}
	return counts
}

// Traffic has the counts by host.
func (p *Proxy) Traffic() *tally.Table { return &p.counts.hosts }

// countRefusedName counts a TLS client that named a host and got no session.
func (p *Proxy) countRefusedName(serverName string) {
	if serverName != "" {
		p.counts.hosts.Count([]byte(strings.ToLower(serverName)), "", tally.TLSFailure)
	}
}

// finisher counts every request, and logs what went wrong with it.
type finisher struct{ proxy *Proxy }

func (f finisher) Finish(x *exchange.Exchange) {
	f.proxy.counts.responses[min(max(x.Response.Status/100, 1), serverErrors)].Add(1)
	f.proxy.counts.hosts.Count(x.Request.Host, x.HostName, tally.OutcomeOf(x.Response.Status))
	if attempts := len(x.Upstream.Attempts); attempts > 1 {
		f.proxy.counts.retries.Add(int64(attempts - 1))
	}
	f.proxy.complain(x)
}

// complain leaves out the query, which may hold a credential. It copies what it
// logs, since a logger may keep its fields for longer than the exchange lasts.
func (p *Proxy) complain(x *exchange.Exchange) {
	if x.Err == nil {
		return
	}
	level := zap.WarnLevel
	if status := x.Response.Status; status >= http.StatusBadRequest && status < http.StatusInternalServerError || x.ClientGone() {
		level = zap.DebugLevel
	}
	if entry := p.complaints.Check(level, "Request failed"); entry != nil {
		entry.Write(zap.Error(x.Err), zap.Int("status", x.Response.Status), zap.Stringer("client", x.Client.Addr),
			zap.String("method", x.Request.Method), zap.String("host", string(x.Request.Host)), zap.String("path", string(x.Request.Path)),
			zap.String("namespace", x.Route.Namespace), zap.String("name", x.Route.Name), zap.String("requestID", string(x.Client.RequestID)))
	}
}

var (
	responsesMetric = prometheus.NewDesc("lintel_proxy_responses_total",
		"HTTP responses, by the class of their status.", []string{"class"}, nil)
	retriesMetric = prometheus.NewDesc("lintel_proxy_retries_total",
		"Attempts on backends after a request's first.", nil, nil)
	handshakesMetric = prometheus.NewDesc("lintel_proxy_tls_handshake_failures_total",
		"TLS handshakes with clients that failed.", nil, nil)
	acceptedMetric = prometheus.NewDesc("lintel_proxy_connections_total",
		"Connections accepted from clients.", nil, nil)
	connectionsMetric = prometheus.NewDesc("lintel_proxy_connections",
		"Open connections of clients.", nil, nil)
)

// collector reads the counters when it is scraped.
type collector struct{ proxy *Proxy }

func (c collector) Describe(to chan<- *prometheus.Desc) { prometheus.DescribeByCollect(c, to) }

func (c collector) Collect(to chan<- prometheus.Metric) {
	counter := func(metric *prometheus.Desc, value int64, labels ...string) {
		to <- prometheus.MustNewConstMetric(metric, prometheus.CounterValue, float64(value), labels...)
	}
	counts, connections := &c.proxy.counts, c.proxy.sessions.Count()
	for class := 1; class <= serverErrors; class++ {
		counter(responsesMetric, counts.responses[class].Load(), strconv.Itoa(class)+"xx")
	}
	counter(retriesMetric, counts.retries.Load())
	counter(handshakesMetric, counts.failedHandshakes.Load())
	counter(acceptedMetric, connections.Accepted)
	to <- prometheus.MustNewConstMetric(connectionsMetric, prometheus.GaugeValue, float64(connections.Active))
}
