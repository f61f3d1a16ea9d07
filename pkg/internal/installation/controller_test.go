package installation

import (
	"fmt"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/manifest"
)

func deployment(name, image, args string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: edge, name: %s}
spec:
  template:
    spec:
      containers:
      - {name: sidecar, image: example.com/logs, args: [--configmap=not/ours]}
      - image: %s
        args: [%s]
        env:
        - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
        - {name: CLASS, value: public}
        - {name: HIDDEN, valueFrom: {secretKeyRef: {name: s, key: k}}}
`, name, image, args)
}

const (
	current = "registry.example/ingress-nginx/controller:v1.15.1@sha256:abc"
	quiet   = "--update-status-on-shutdown=false"
)

func read(text string, options Options) (*Installation, error) {
	return FromFiles([]string{manifest.Stdin}, strings.NewReader(text), options)
}

func TestTheControllerIsFound(t *testing.T) {
	for name, tc := range map[string]struct {
		text      string
		overrides []string
		want      string
		finding   string
	}{
		"by its program": {
			text: deployment("a", "mirror.example/edge:latest", `/nginx-ingress-controller, "--configmap=$(POD_NAMESPACE)/c", --ingress-class, "$(CLASS)"`),
			want: "a  public edge/c", finding: "<stdin>:2: warning: Deployment edge/a: --update-status-on-shutdown: ingress-nginx's last pod empties",
		},
		"by its image":   {text: deployment("a", current, "--configmap=x/c, "+quiet), want: "a v1.15.1 nginx x/c", finding: "not needed: Lintel never clears"},
		"overridden":     {text: deployment("a", current, "--configmap=x/c"), overrides: []string{"--configmap=y/d"}, want: "a v1.15.1 nginx y/d"},
		"an old release": {text: deployment("a", "r.example/ingress-nginx/controller-chroot:v1.11.2", ""), want: "a v1.11.2 nginx /", finding: "since 1.12"},
		"a removed flag": {
			text: deployment("a", current, "--enable-dynamic-certificates=false, --ingress-class=b"),
			want: "a v1.15.1 b /", finding: "<stdin>:11: invalid: Deployment edge/a: --enable-dynamic-certificates: is not a flag",
		},
		"a bad value":      {text: deployment("a", current, "--configmap=c, --ingress-class=b"), want: "a v1.15.1 b /", finding: "write it as NAMESPACE/NAME"},
		"a hidden value":   {text: deployment("a", current, `"--ingress-class=$(HIDDEN)"`), want: "a v1.15.1 $(HIDDEN) /", finding: "give --ingress-class on this command line"},
		"another vendor's": {text: deployment("a", "example.com/nginx-ingress:5.0.0", "-nginx-configmaps=x/c"), want: "  nginx /"},
		"only its ConfigMap": {
			text: "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: x, name: prod-ingress-nginx-controller}}",
			want: "  nginx x/prod-ingress-nginx-controller",
		},
	} {
		t.Run(name, func(t *testing.T) {
			in, err := read(tc.text, Options{Overrides: tc.overrides})
			if err != nil {
				t.Fatal(err)
			}
			c := in.Controllers[0]
			if got := fmt.Sprintf("%s %s %s %s", c.Object.Name, c.Version, c.Config.Translate.IngressClass, c.Config.Translate.ConfigMap); got != tc.want {
				t.Errorf("Got %q, want %q", got, tc.want)
			}
			var findings strings.Builder
			for _, f := range c.Findings {
				fmt.Fprintln(&findings, in.Locate(f))
			}
			if !strings.Contains(findings.String(), tc.finding) {
				t.Errorf("Missing %q in:\n%s", tc.finding, &findings)
			}
		})
	}
}

func TestOneOfSeveralControllersMustBeChosen(t *testing.T) {
	both := deployment("a", current, "") + deployment("b", current, "")
	for choice, wantError := range map[string]string{"": "choose one with --controller: edge/a, edge/b", "b": "", "edge/a": "", "c": "matches none"} {
		in, err := read(both, Options{Controller: choice})
		if err == nil {
			_, err = in.TranslateSole(t.Context())
		}
		if (err == nil) != (wantError == "") || !strings.Contains(fmt.Sprint(err), wantError) {
			t.Errorf("--controller=%s: got %v, want %q", choice, err, wantError)
		}
	}
}
