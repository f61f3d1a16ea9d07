package snippet_test

import (
	"flag"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx"
	"lintel.dev/lintel/pkg/internal/translate/nginx/snippet"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// translateEverywhere writes a text into each annotation, and into the
// http-snippet. Nothing may panic, a finding's line must be in the text, and
// the proxy must accept the hosts that result. It opens no port, and sends nothing.
func translateEverywhere(proxy *proxytest.Proxy, text string) error {
	for _, where := range []string{"configuration-snippet", "server-snippet", "auth-snippet", "stream-snippet", "http-snippet"} {
		options, source := ingresstest.Options(), translate.NewMemory()
		config := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: options.ConfigMap.Namespace, Name: options.ConfigMap.Name},
			Data:       values{"allow-snippet-annotations": "true", "annotations-risk-level": "Critical"},
		}
		annotations := values{"auth-url": "http://127.0.0.1:1/"}
		if where == "http-snippet" {
			// A log of the operator's may be any file.
			config.Data[where] = strings.ReplaceAll(text, "access_log", "error_log")
		} else {
			annotations[where] = text
		}
		var keys []translate.Key
		for _, object := range []translate.Object{
			config, ingresstest.Service("web"), ingresstest.Slice("web", 0, netip.MustParseAddrPort("127.0.0.1:1")),
			ingresstest.Ingress("shop", annotations, "shop.test Prefix / web"),
		} {
			key, _ := source.Put(object)
			keys = append(keys, key)
		}
		engine := translate.NewEngine(source, options, nginx.Translator{})
		delta := engine.Update(keys...).Delta
		delta.Put = slices.DeleteFunc(delta.Put, func(e model.Entry) bool { return e.Key.Kind == model.KindListener })
		if rejections := proxy.Apply(delta); len(rejections) > 0 {
			return fmt.Errorf("%s: the proxy rejects %+v", where, rejections)
		}
		if i := slices.IndexFunc(engine.AllFindings(), func(f finding.Finding) bool { return f.Line > 1+strings.Count(text, "\n") }); i >= 0 {
			return fmt.Errorf("%s: no such line: %s", where, engine.AllFindings()[i])
		}
	}
	return nil
}

func FuzzTranslate(f *testing.F) {
	f.Add(`if ($uri ~* "^/(?<a>.*)") { set $b "${a}1"; add_header A $b; return 302 /$1; } rewrite ^/a /b?c? last; expires 1d;`)
	f.Add(`location ~ a { error_page 404 = @b; proxy_pass http://$host$uri; } location @b { more_set_headers -s 404 "A: b"; deny all; }`)
	f.Add(`map $uri $a { ~b $1; default c; } geo $d { ::1 e; } server { listen 1; return 444; } upstream u { server a:1; }`)
	proxy := proxytest.New(f)
	f.Fuzz(func(t *testing.T, text string) {
		if err := translateEverywhere(proxy, text); err != nil {
			t.Fatal(err)
		}
	})
}

// TestAnyArgumentsAreSafe gives each directive of the reference the arguments of all the others.
func TestAnyArgumentsAreSafe(t *testing.T) {
	var names []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)").FindAllStringSubmatch(snippet.Reference(), -1) {
		names = append(names, row[1])
	}
	argument := rapid.SampledFrom(strings.Fields(`"" on off all 0 1 404 -1 1k 1h = =200 ( ) ($a) ($a $a) $a $1 $ $host ~ ~* ~( ^~ / /a/ @a ? * a:b A
		http://a http://a/ http://$a grpc://a unix:/a zone=a zone=a:1m rate=1r/s keys_zone=a:1m if= escape=json -s -t -r default none always last ::1 "a\nb"`))
	var block func(t *rapid.T, depth int) string
	block = func(t *rapid.T, depth int) (text string) {
		for range rapid.IntRange(0, 12>>depth).Draw(t, "directives") {
			if opening := rapid.SampledFrom([]string{"location /a/", "location ~ a", "if ($uri)", "server", "map $uri $a", "", "", "", "", ""}).Draw(t, "block"); opening != "" {
				text += opening + " { " + block(t, depth+1) + "}\n"
				continue
			}
			text += rapid.SampledFrom(names).Draw(t, "name") + " " + strings.Join(rapid.SliceOfN(argument, 0, 3).Draw(t, "arguments"), " ") + " ;\n"
		}
		return text
	}
	proxy := proxytest.New(t)
	rapid.Check(t, func(t *rapid.T) {
		if err := translateEverywhere(proxy, block(t, 0)); err != nil {
			t.Fatal(err)
		}
	})
}
