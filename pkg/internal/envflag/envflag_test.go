package envflag

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestApply(t *testing.T) {
	for name, tc := range map[string]struct {
		args      []string
		env       string
		want      int
		wantError string
	}{
		"the variable sets the flag":     {env: "81", want: 81},
		"the command line wins":          {args: []string{"--http-port=82"}, env: "81", want: 82},
		"empty is unset":                 {want: 80},
		"a Service link is not a value":  {env: "tcp://10.0.0.1:80", want: 80},
		"a bad value names its variable": {env: "eighty", wantError: "LINTEL_HTTP_PORT"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("LINTEL_HTTP_PORT", tc.env)
			flags := pflag.NewFlagSet("", pflag.ContinueOnError)
			port := flags.Int("http-port", 80, "")
			if err := flags.Parse(tc.args); err != nil {
				t.Fatal(err)
			}
			err := Apply(flags)
			if tc.wantError != "" {
				if err == nil || !strings.Contains(err.Error(), tc.wantError) {
					t.Fatalf("Apply() = %v, want an error with %q", err, tc.wantError)
				}
			} else if err != nil || *port != tc.want {
				t.Fatalf("Apply() = %v with port %d, want %d", err, *port, tc.want)
			}
		})
	}
}
