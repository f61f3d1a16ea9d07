package upstream

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/fastcgi"
	"lintel.dev/lintel/pkg/internal/http1"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

// standardParams are those of nginx's fastcgi_params, with their variables.
var standardParams = [][2]string{
	{"QUERY_STRING", "args"}, {"REQUEST_METHOD", "request_method"},
	{"CONTENT_TYPE", "content_type"}, {"CONTENT_LENGTH", "content_length"},
	{"SCRIPT_NAME", "fastcgi_script_name"}, {"REQUEST_URI", "request_uri"}, {"DOCUMENT_URI", "uri"},
	{"DOCUMENT_ROOT", "document_root"}, {"SERVER_PROTOCOL", "server_protocol"}, {"REQUEST_SCHEME", "scheme"},
	{"REMOTE_ADDR", "remote_addr"}, {"REMOTE_PORT", "remote_port"},
	{"SERVER_ADDR", "server_addr"}, {"SERVER_PORT", "server_port"}, {"SERVER_NAME", "server_name"},
}

type fastCGICarrier struct {
	index  string
	params []fastCGIParam
}

type fastCGIParam struct {
	name  string
	value vars.Text
}

func newFastCGICarrier(config *model.FastCGI) *fastCGICarrier {
	if config == nil {
		config = &model.FastCGI{}
	}
	params := []model.NamedValue{
		{Name: "GATEWAY_INTERFACE", Value: model.Literal("CGI/1.1")},
		// Applications look for this name to learn that clean URLs work.
		{Name: "SERVER_SOFTWARE", Value: model.Literal("nginx (Lintel)")},
		{Name: "REDIRECT_STATUS", Value: model.Literal("200")},
	}
	for _, standard := range standardParams {
		params = append(params, model.NamedValue{Name: standard[0], Value: model.Template{{Variable: standard[1]}}})
	}
	f := &fastCGICarrier{index: config.Index}
	for _, param := range append(params, config.Params...) {
		f.params = slices.DeleteFunc(f.params, func(p fastCGIParam) bool { return p.name == param.Name })
		f.params = append(f.params, fastCGIParam{param.Name, vars.Compile(param.Value)})
	}
	return f
}

func (f *fastCGICarrier) carry(c call) error {
	conn, err := c.newConn()
	if err != nil {
		return err
	}
	r := &cgiResponse{call: c, conn: conn, output: fastcgi.NewOutput(conn.reader)}
	c.timeOut(conn.socket, r)
	var body io.Reader
	if c.x.Request.Body != nil {
		body = clientBody{c.x.Request.Body}
	}
	if err = fastcgi.Send(conn, f.paramsFor(c.x), body); err == nil {
		err = r.readHead()
	}
	if err != nil {
		conn.close()
	}
	return err
}

func (f *fastCGICarrier) paramsFor(x *exchange.Exchange) []fastcgi.Param {
	script := x.Request.Path
	if bytes.HasSuffix(script, []byte{'/'}) {
		script = slices.Concat(script, []byte(f.index))
	}
	x.Vars.Set("fastcgi_script_name", script)
	var params []fastcgi.Param
	taken := map[string]bool{}
	add := func(name string, value []byte) {
		if !taken[name] {
			taken[name] = true
			params = append(params, fastcgi.Param{Name: name, Value: string(value)})
		}
	}
	for _, param := range f.params {
		add(param.name, param.value.Expand(x))
	}
	if x.Conn.TLS != nil {
		add("HTTPS", []byte("on"))
	}
	add("HTTP_HOST", x.AppendOutboundHost(nil))
	names, fields := fieldsByName(x)
	for _, name := range names {
		// Proxy would become HTTP_PROXY, which programs take for their own setting.
		if name != "PROXY" {
			add("HTTP_"+strings.ReplaceAll(name, "-", "_"), fields[name].Joined(name))
		}
	}
	return params
}

// fieldsByName groups the backend's fields in one pass, since a client may send
// thousands. The names are in upper case, in the order of their first use.
func fieldsByName(x *exchange.Exchange) (names []string, fields map[string]*exchange.Header) {
	fields = map[string]*exchange.Header{}
	EachField(x, func(field exchange.Field) {
		name := strings.ToUpper(string(field.Name))
		if fields[name] == nil {
			names, fields[name] = append(names, name), &exchange.Header{}
		}
		fields[name].Append(field)
	})
	return names, fields
}

// clientBody marks the errors of reading, to tell them from those of writing.
type clientBody struct{ io.Reader }

func (b clientBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = requestBodyError{err}
	}
	return n, err
}

// cgiResponse is the answer to one FastCGI request.
type cgiResponse struct {
	call
	conn     *conn
	output   *fastcgi.Output
	reader   *http1.Reader
	received int64
}

// Waiting implements silence.Watcher.
func (r *cgiResponse) Waiting() (excused time.Duration, err error) {
	if r.x.ClientGone() {
		return 0, errClientGone
	}
	return 0, nil
}

func (r *cgiResponse) readHead() error {
	x := r.x
	r.reader = http1.NewReader(r.output, readBufferSize)
	head, err := r.reader.Head(r.ResponseHeaderBytes, r.ResponseHeaderBytes)
	if err != nil {
		return err
	}
	if err := http1.ParseFields(x.Keep(head), &x.Upstream.Header); err != nil {
		return err
	}
	status := http.StatusOK
	if stated, found := x.Upstream.Header.Lookup("Status"); found {
		code, _, _ := bytes.Cut(stated, []byte{' '})
		if status, _ = strconv.Atoi(string(code)); status < http.StatusOK || status > 999 {
			return http1.ErrMalformed
		}
	} else if x.Upstream.Header.Has("Location") {
		status = http.StatusFound
	}
	length, err := strconv.ParseInt(string(x.Upstream.Header.Get("Content-Length")), 10, 64)
	if err != nil {
		length = -1
	}
	r.attempt().Header = time.Since(r.attempt().Start)
	r.adoptResponse(status, length)
	x.Response.Header.Del("Status")
	x.Response.SetSource(r)
	if http1.HasBody(x.Request.Method, status) && length != 0 {
		x.Response.Body = r
	}
	return nil
}

// Prompt implements exchange.Prompt.
func (r *cgiResponse) Prompt() bool { return len(r.reader.Buffered()) > 0 }

func (r *cgiResponse) Read(p []byte) (int, error) {
	n, err := r.reader.Read(p)
	r.received += int64(n)
	return n, err
}

// Close ends the response, read or not.
func (r *cgiResponse) Close() error {
	r.conn.close()
	attempt := r.attempt()
	attempt.Total, attempt.Received, attempt.Body = time.Since(attempt.Start), r.received, r.received
	if len(r.output.Stderr) > 0 {
		r.x.Err = fmt.Errorf("the FastCGI application wrote: %q", r.output.Stderr)
	}
	return nil
}
