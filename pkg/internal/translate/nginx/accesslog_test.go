package nginx_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/test/await"
)

func logSite(t *testing.T, config Values, adjust ...func(*translate.Options)) *ingresstest.Site {
	s := ingresstest.New(t, adjust...)
	s.Configure(config)
	s.Service("web", ingresstest.Answer(http.StatusOK, "hello"))
	s.Ingress("shop", nil, "shop.test Prefix / web")
	return s
}

// logAtExit stops the proxy, which writes all that is due, and returns its standard output.
func logAtExit(s *ingresstest.Site) string {
	s.Close()
	return s.Stdout()
}

// logTargets sends requests in turn on one connection, so that each is logged before the next is read.
func logTargets(t *testing.T, s *ingresstest.Site, hostsAndTargets ...string) {
	t.Helper()
	conn := s.Dial(proxytest.HTTP)
	for _, url := range hostsAndTargets {
		host, target, _ := strings.Cut(url, "/")
		fmt.Fprintf(conn, "GET /%s HTTP/1.1\r\nHost: %s\r\n\r\n", target, host)
	}
	fmt.Fprint(conn, "GET /healthz HTTP/1.1\r\nHost: last.test\r\nConnection: close\r\n\r\n")
	if _, err := io.Copy(io.Discard, conn); err != nil {
		t.Fatal(err)
	}
}

func waitForLog(t *testing.T, s *ingresstest.Site, pattern string) {
	t.Helper()
	await.Until(t, "a line like "+pattern, func() error {
		if log := s.Stdout(); !regexp.MustCompile("(?m)^" + pattern + "$").MatchString(log) {
			return fmt.Errorf("the log is %q", log)
		}
		return nil
	})
}

func TestAccessLogDefaultLine(t *testing.T) {
	const start, seconds = `127\.0\.0\.1 - (-|ann) \[\d\d/\w{3}/\d{4}(:\d\d){3} [-+]\d{4}\] `, `\d+\.\d{3}`
	const endpoint = `127\.0\.0\.1:\d+`
	s := logSite(t, nil)
	s.Get("http://shop.test/shoes?size=4", "Authorization: Basic YW5uOnNlY3JldA==", `User-Agent: say "é"`, "X-Request-ID: trace-7")
	waitForLog(t, s, start+`"GET /shoes\?size=4 HTTP/1\.1" 200 5 "-" "say \\x22\\xC3\\xA9\\x22" \d{3} `+seconds+
		` \[default-web-80\] \[\] `+endpoint+` 5 `+seconds+` 200 trace-7`)

	s.Service("flaky", ingresstest.Answer(http.StatusBadGateway, ""))
	s.Ingress("retried", Values{"proxy-next-upstream": "http_502", "proxy-next-upstream-tries": "2"}, "retried.test Prefix / flaky")
	s.Get("http://retried.test/")
	waitForLog(t, s, `.* \[default-flaky-80\] \[\] `+endpoint+`, `+endpoint+` 0, 0 `+seconds+`, `+seconds+` 502, 502 [0-9a-f]{32}`)

	s.Ingress("denied", Values{"denylist-source-range": "127.0.0.0/8"}, "denied.test Prefix / web")
	s.Get("http://denied.test/")
	waitForLog(t, s, start+`"GET / HTTP/1\.1" 403 .* \[default-web-80\] \[\] - - - - [0-9a-f]{32}`)

	s.Ingress("canary", Values{"canary": "true", "canary-weight": "100"}, "shop.test Prefix / flaky")
	s.Get("http://shop.test/")
	waitForLog(t, s, `.* \[default-web-80\] \[default-flaky-80\] .*`)
}

func TestAccessLogOfAClientThatLeft(t *testing.T) {
	s := logSite(t, Values{"log-format-upstream": "$status"})
	slow, calls := ingresstest.Record(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s.Service("web", slow)
	conn := s.Dial(proxytest.HTTP)
	fmt.Fprint(conn, "GET / HTTP/1.1\r\nHost: shop.test\r\n\r\n")
	calls.Next(t)
	conn.Close()
	waitForLog(t, s, "499")
}

func TestAccessLogFormats(t *testing.T) {
	for name, tc := range map[string]struct {
		config Values
		want   string
	}{
		"default":        {Values{"log-format-upstream": "$http_x_note|$http_absent|$ingress_name"}, `a\x22b\x5C|-|shop`},
		"none":           {Values{"log-format-upstream": "$http_x_note|$http_absent", "log-format-escape-none": "true", "log-format-escape-json": "true"}, `a"b\|`},
		"nginx's quotes": {Values{"log-format-upstream": "\\\"${status}x\\\"' \n ' $host\n"}, `"200x" shop.test`},
	} {
		t.Run(name, func(t *testing.T) {
			s := logSite(t, tc.config)
			s.Get("http://shop.test/", `X-Note: a"b\`)
			waitForLog(t, s, regexp.QuoteMeta(tc.want))
		})
	}

	s := logSite(t, Values{"log-format-upstream": `{"note": "$http_x_note", "absent": "$http_absent", "status": $status}`, "log-format-escape-json": "true"})
	s.Get("http://shop.test/", "X-Note: a\"\tb\\é")
	waitForLog(t, s, `\{.*\}`)
	var line struct {
		Note, Absent string
		Status       int
	}
	if err := json.Unmarshal([]byte(s.Stdout()), &line); err != nil || line.Note != "a\"\tb\\é" || line.Absent != "" || line.Status != http.StatusOK {
		t.Errorf("%s reads as %+v, %v", s.Stdout(), line, err)
	}
}

func TestAccessLogWhichRequests(t *testing.T) {
	for name, tc := range map[string]struct {
		config Values
		want   string
	}{
		"by default":      {Values{}, "/a /A?x /static/b"},
		"unknown hosts":   {Values{"enable-access-log-for-default-backend": "true"}, "/a /A?x /static/b /unknown"},
		"a whole URI":     {Values{"skip-access-log-urls": "/a, /static"}, "/A?x /static/b"},
		"patterns":        {Values{"skip-access-log-urls": "~^/static/,~*^/a\\?"}, "/a"},
		"all logs off":    {Values{"disable-access-log": "true"}, ""},
		"HTTP's log off":  {Values{"disable-http-access-log": "true"}, ""},
		"the other's off": {Values{"disable-stream-access-log": "true"}, "/a /A?x /static/b"},
	} {
		t.Run(name, func(t *testing.T) {
			tc.config["log-format-upstream"] = "$request_uri"
			s := logSite(t, tc.config)
			s.Ingress("quiet", Values{"enable-access-log": "false"}, "shop.test Prefix /quiet web")
			logTargets(t, s, "shop.test/a", "shop.test/A?x", "shop.test/quiet", "shop.test/static/b", "unknown.test/unknown")
			if got := strings.Join(strings.Fields(logAtExit(s)), " "); got != tc.want {
				t.Errorf("logged %q, want %q", got, tc.want)
			}
		})
	}
}

func TestAccessLogFiles(t *testing.T) {
	for _, key := range []string{"access-log-path", "http-access-log-path"} {
		file := filepath.Join(t.TempDir(), "access.log.gz")
		s := logSite(t, Values{key: file, "log-format-upstream": "$request_uri", "access-log-params": "buffer=16k flush=1h gzip=5"})
		logTargets(t, s, "shop.test/a", "shop.test/b")
		if _, err := os.Stat(file); err == nil {
			t.Error("the lines did not wait for their batch")
		}
		if stdout := logAtExit(s); stdout != "" {
			t.Errorf("standard output got %q", stdout)
		}
		packed, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if text, err := io.ReadAll(decompress(t, "gzip", bytes.NewReader(packed))); string(text) != "/a\n/b\n" {
			t.Errorf("%s holds %q, %v", key, text, err)
		}
	}
}

func TestAccessLogThatCannotBeWrittenCostsNoTraffic(t *testing.T) {
	s := logSite(t, Values{"access-log-path": filepath.Join(t.TempDir(), "absent", "access.log")})
	s.WantStatus(http.StatusOK, "http://shop.test/")
	waitForMetric(t, s, 1, "lintel_access_log_dropped_lines_total")
}

func TestAccessLogToSyslog(t *testing.T) {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	_ = server.SetDeadline(time.Now().Add(proxytest.Patience))
	host, port, _ := net.SplitHostPort(server.LocalAddr().String())

	const stamp = `\w{3} [ \d]\d \d\d:\d\d:\d\d `
	for head, config := range map[string]Values{
		`<190>` + stamp + `\S+ nginx: `: {"enable-syslog": "true", "syslog-host": host, "syslog-port": port},
		`<12>` + stamp + `edge: `:       {"access-log-path": "syslog:server=" + host + ":" + port + ",facility=user,severity=warn,tag=edge,nohostname"},
	} {
		config["log-format-upstream"] = "$request_uri"
		logTargets(t, logSite(t, config), "shop.test/a", "shop.test/b")
		for _, target := range []string{"/a", "/b"} {
			datagram := make([]byte, 4096)
			if n, _, err := server.ReadFrom(datagram); !regexp.MustCompile("^" + head + target + "$").Match(datagram[:n]) {
				t.Errorf("got %q, %v; want %s%s", datagram[:n], err, head, target)
			}
		}
	}
}

func TestAccessLogOfStreams(t *testing.T) {
	const request = "GET / HTTP/1.0\r\n\r\n"
	file := filepath.Join(t.TempDir(), "stream.log")
	for name, tc := range map[string]struct {
		config       Values
		stdout, file string
	}{
		"by default":   {nil, `\[127\.0\.0\.1\] \[\S+ \S+\] TCP 200 \d{3} 18 \d+\.\d{3}\n`, ""},
		"its own path": {Values{"log-format-stream": "$protocol $bytes_received", "stream-access-log-path": file}, "", "TCP 18\n"},
		"its log off":  {Values{"disable-stream-access-log": "true"}, "", ""},
		"all logs off": {Values{"disable-access-log": "true"}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := logSite(t, tc.config, func(o *translate.Options) {
				o.TCPServicesConfigMap = types.NamespacedName{Namespace: ingresstest.Namespace, Name: "tcp"}
			})
			free, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			free.Close()
			_, port, _ := net.SplitHostPort(free.Addr().String())
			s.ConfigMap("tcp", Values{port: "default/web:80"})

			conn, err := net.Dial("tcp", free.Addr().String())
			if err != nil {
				t.Fatal(err)
			}
			fmt.Fprint(conn, request)
			if _, err := io.Copy(io.Discard, conn); err != nil {
				t.Fatal(err)
			}
			conn.Close()
			if stdout := logAtExit(s); !regexp.MustCompile("^" + tc.stdout + "$").MatchString(stdout) {
				t.Errorf("standard output got %q", stdout)
			}
			if written, _ := os.ReadFile(file); string(written) != tc.file {
				t.Errorf("the file got %q", written)
			}
			os.Remove(file)
		})
	}
}

func TestDebugConnections(t *testing.T) {
	for clients, want := range map[string]int{"127.0.0.0/24": 2, "192.0.2.1": 0} {
		s := logSite(t, Values{"debug-connections": clients, "disable-access-log": "true"})
		logTargets(t, s, "shop.test/shoes?token=secret")
		s.Close()
		entries := s.Logs.FilterMessageSnippet("debugged").All()
		if len(entries) != want {
			t.Fatalf("%s: %d requests were described", clients, len(entries))
		}
		if want > 0 {
			if text := fmt.Sprint(entries[0].ContextMap()); !strings.Contains(text, "shop.test/shoes") || !strings.Contains(text, "default-web-80") || strings.Contains(text, "secret") {
				t.Errorf("the description is %s", text)
			}
		}
	}
}

func TestLogKeysThatCannotApplyAreReported(t *testing.T) {
	s := logSite(t, Values{
		"error-log-path": "/tmp/error.log", "error-log-level": "debug", "enable-syslog": "true",
		"access-log-params": "if=$loggable", "access-log-path": "access.log", "log-format-upstream": "$status $nonesuch",
	})
	s.WantFinding(finding.Note, "error-log-path", "config-logging")
	s.WantFinding(finding.Note, "error-log-level", "config-logging")
	s.WantFinding(finding.Invalid, "enable-syslog", "syslog-host")
	s.WantFinding(finding.Invalid, "access-log-params", "if=")
	s.WantFinding(finding.Invalid, "access-log-path", "absolute")
	s.WantFinding(finding.Warning, "log-format-upstream", "$nonesuch")
	s.Get("http://shop.test/")
	waitForLog(t, s, "200 ")
}

func TestAVariableOnlyNginxHasIsADifference(t *testing.T) {
	s := ingresstest.New(t)
	s.Configure(Values{"log-format-upstream": "$status $request_body"})
	want(t, "whether it differs", s.WantFinding(finding.Warning, "log-format-upstream", "nginx's $request_body").Differs, true)
}
