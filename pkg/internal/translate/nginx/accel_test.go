package nginx_test

import (
	"net/http"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/ingresstest"
)

// accelSite has an application that redirects to wherever X-To says, and a store of files.
func accelSite(t *testing.T) (*ingresstest.Site, ingresstest.Calls) {
	s := ingresstest.New(t)
	s.Service("app", func(w http.ResponseWriter, r *http.Request) {
		ingresstest.Answer(http.StatusOK, "app", "X-Accel-Redirect: "+r.Header.Get("X-To"),
			"Content-Type: application/pdf", "Content-Disposition: attachment", "Set-Cookie: seen=1", "X-Private: 1")(w, r)
	})
	files, calls := ingresstest.Record(ingresstest.Answer(http.StatusPartialContent, "file", "Content-Type: text/plain", "X-Accel-Expires: 0"))
	s.Service("files", files)
	s.Ingress("shop", nil, "shop.test Prefix / app", "shop.test Prefix /files files")
	return s, calls
}

func TestAccelRedirectServesAnotherPath(t *testing.T) {
	s, files := accelSite(t)
	reply := s.Do(http.MethodPost, "http://shop.test/download?id=7", strings.NewReader("form"), "X-To: /files/a%20b.pdf?v=2")
	ingresstest.WantReply(t, reply, http.StatusPartialContent,
		"Content-Type: text/plain", "Content-Disposition: attachment", "Set-Cookie: seen=1", "X-Private:", "X-Accel-Redirect:", "X-Accel-Expires:")
	call := files.Next(t)
	if call.Method != http.MethodGet || call.Target != "/files/a%20b.pdf?v=2" || call.Body != "" || reply.Body != "file" {
		t.Errorf("the store got %+v, and the client %q", call, reply.Body)
	}
	ingresstest.WantHeaders(t, call.Header, "X-Real-IP: 127.0.0.1")
}

func TestAccelRedirectStaysInBounds(t *testing.T) {
	s, files := accelSite(t)
	s.Ingress("vault", Values{"denylist-source-range": "127.0.0.0/8"}, "shop.test Prefix /vault files")
	for target, status := range map[string]int{
		"/again":                http.StatusInternalServerError,
		"@absent":               http.StatusInternalServerError,
		"/files/../files/x":     http.StatusNotFound,
		"/files%2f%2E%2e/files": http.StatusNotFound,
		"http://other.test/":    http.StatusNotFound,
		"/vault/key":            http.StatusForbidden,
	} {
		s.WantStatus(status, "http://shop.test/", "X-To: "+target)
	}
	if len(files) > 0 {
		t.Errorf("the store got %+v", files.Next(t))
	}
}

func TestAccelCharset(t *testing.T) {
	s := ingresstest.New(t)
	s.Service("web", ingresstest.Answer(http.StatusOK, "web", "Content-Type: text/plain", "X-Accel-Charset: koi8-r"))
	s.Ingress("shop", nil, "shop.test Prefix / web")
	ingresstest.WantReply(t, s.Get("http://shop.test/"), http.StatusOK, "Content-Type: text/plain; charset=koi8-r", "X-Accel-Charset:")
}
