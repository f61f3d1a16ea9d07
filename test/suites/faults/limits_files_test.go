//go:build linux && suite

package faults

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"lintel.dev/lintel/test/program"
)

// repeater is an endless text.
type repeater byte

func (r repeater) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(r)
	}
	return len(p), nil
}

// numbered repeats a format, with the numbers from first on.
func numbered(format string, first, count int) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, format, first+n)
	}
	return text.String()
}

func TestLimitsOfFiles(t *testing.T) {
	t.Parallel()
	aliases := []byte("a0: &a0 [x, x]\n")
	for i := 1; i < 64; i++ {
		aliases = fmt.Appendf(aliases, "a%d: &a%[1]d [*a%[2]d, *a%[2]d]\n", i, i-1)
	}
	annotated := func(annotations values) io.Reader {
		return strings.NewReader(document(t, configMap("default", "settings", values{"allow-snippet-annotations": "true", "annotations-risk-level": "Critical"})) +
			document(t, ingress("shop", "shop.test", "/", "web", annotations)))
	}
	configured := func(key, value string) io.Reader {
		return strings.NewReader(document(t, configMap("default", "settings", values{key: value})))
	}
	snippet := func(text string) io.Reader { return annotated(values{"server-snippet": text}) }
	rules := func(text string) io.Reader {
		return annotated(values{"enable-modsecurity": "true", "modsecurity-snippet": text})
	}
	check := []string{"check", "--filename=-", "--configmap=default/settings"}
	for _, c := range []struct {
		refusal string
		input   io.Reader
		args    []string
		cap     int
	}{
		{"128 MiB", repeater('a'), check, 512 * mib},
		{"200 levels", strings.NewReader("a: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000)), check, 0},
		{"100 times its size", strings.NewReader(string(aliases)), check, 0},
		{"2046", strings.NewReader(document(t, ingress("shop", "shop.test", "/"+filler(2046), "web", nil))), check, 0},
		{"4096 bytes", annotated(values{"auth-tls-secret": "default/ca", "auth-tls-match-cn": "CN=" + filler(4094)}), check, 0},
		{"the limit is 262144", snippet("#" + filler(256*kib)), check, 0},
		{"10000 directives", snippet(strings.Repeat("deny all;", 10_001)), check, 0},
		{"8 deep", snippet(strings.Repeat("location /a {", 10_000)), check, 0},
		{"the limit is 4096", snippet("return 200 " + filler(4097) + ";"), check, 0},
		{"64 variables", snippet("return 200 " + strings.Repeat("$uri", 65) + ";"), check, 0},
		{"more than 256", snippet(numbered("location /%d { return 204; }", 0, 257)), check, 0},
		{"more than 64", configured("http-snippet", numbered("server { listen %d; return 204; }", 30000, 65)), check, 0},
		{"more than 255", snippet(numbered("sub_filter a%d b;", 0, 256)), check, 0},
		{"1024 bytes", snippet("sub_filter " + filler(1025) + " b;"), check, 0},
		{"1k to 4m", snippet("large_client_header_buffers 4 5m;"), check, 0},
		{"16m", configured("large-client-header-buffers", "4 17m"), check, 0},
		{"1 to 1048576", configured("otel-max-queuesize", "1048577"), check, 0},
		{"60000 bytes", rules(`SecAction "id:1,msg:'` + filler(60_000) + `'"`), check, 0},
		{"1073741824", rules("SecRequestBodyLimit 1073741825"), check, 0},
		{"2000 directives", rules(strings.Repeat("SecRuleEngine On\n", 2001)), check, 0},
		{"1 MiB", repeater('a'), []string{"compare", "--old=127.0.0.1:1", "--new=127.0.0.1:2", "--host=shop.test", "--log=-"}, 0},
	} {
		cmd := limited(kib, max(c.cap, 256*mib), program.Build(t, "./cmd/lintel"), c.args...)
		cmd.Stdin, cmd.Env = c.input, []string{"HOME=" + t.TempDir()}
		// A setting that is refused leaves its default in force, and so need not fail the command.
		output, err := cmd.CombinedOutput()
		if refused := err != nil || strings.Contains(string(output), "invalid"); !refused || !strings.Contains(string(output), c.refusal) {
			t.Errorf("Want a refusal that says %q; got %v:\n%.1500s", c.refusal, err, output)
		}
	}
}
