package sharedmain

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/spf13/pflag"
)

var errConfigured = errors.New("configured")

// spy stops a program once its flags are parsed.
type spy struct {
	alpha, beta *bool
	ownPort     *string
	config      *Config
}

func (s *spy) AddFlags(flags *pflag.FlagSet) {
	s.alpha, s.beta = Gate(flags, "Alpha", false), Gate(flags, "Beta", true)
	s.ownPort = flags.String("profiler-port", "", "")
	flags.String("license-key", "", "")
}

func (s *spy) Configure(_ context.Context, config *Config) (context.Context, error) {
	s.config = config
	return nil, errConfigured
}

func TestFlags(t *testing.T) {
	t.Setenv("LINTEL_HEALTHZ_PORT", "1234")
	t.Setenv("LINTEL_FEATURE_GATES", "Alpha=true")
	var s spy
	err := With(&s).run(t.Context(), "test", []string{"--profiler-port=own", "--license-key=hunter2"}, nil)
	if !errors.Is(err, errConfigured) {
		t.Fatal(err)
	}
	if s.config.HealthPort != 1234 || !*s.alpha || !*s.beta || *s.ownPort != "own" {
		t.Errorf("Got port %d, Alpha %v, Beta %v and %q", s.config.HealthPort, *s.alpha, *s.beta, *s.ownPort)
	}
	want := []string{"--feature-gates=Alpha=true,Beta=true", "--healthz-port=1234", "--license-key=[redacted]", "--profiler-port=own"}
	if got := s.config.givenFlags(); !slices.Equal(got, want) {
		t.Errorf("The log would show %q, want %q", got, want)
	}
}

func TestBadFlags(t *testing.T) {
	for arg, want := range map[string]string{
		"--feature-gates=Gamma=true": `unknown feature gate "Gamma"; this program has ["Alpha" "Beta"]`,
		"--feature-gates=Alpha":      "write Alpha=true or Alpha=false",
		"--colour":                   "unknown flag",
		"serve":                      `unexpected argument "serve"`,
	} {
		expectError(t, With(&spy{}).run(t.Context(), "test", []string{arg}, nil), want)
	}
}

func TestAPIServerFlagKeepsTheCredentials(t *testing.T) {
	dir := t.TempDir()
	cluster := Cluster{Kubeconfig: filepath.Join(dir, "config"), APIServer: "https://new.test", CAFile: filepath.Join(dir, "ca")}
	err := errors.Join(os.WriteFile(cluster.CAFile, nil, 0o600), os.WriteFile(cluster.Kubeconfig, []byte(`
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: "https://old.test", certificate-authority-data: b2xk}}]
users: [{name: u, user: {token: t}}]
`), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	config, err := cluster.restConfig("test")
	if err != nil || config.Host != "https://new.test" || config.CAFile != cluster.CAFile || len(config.CAData) > 0 || config.BearerToken != "t" {
		t.Errorf("restConfig() = %v, %v", config, err)
	}

	_, err = Cluster{Kubeconfig: filepath.Join(dir, "missing")}.restConfig("test")
	expectError(t, err, "--kubeconfig")
}
