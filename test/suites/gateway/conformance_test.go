//go:build linux && suite

// Package gateway runs Gateway API's conformance suite, as it is published, against an installation from config/.
package gateway

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"lintel.dev/lintel/test/cluster"
	"lintel.dev/lintel/test/node"
	"lintel.dev/lintel/test/program"
	"lintel.dev/lintel/test/registry"
)

var (
	only       = flag.String("only", "", "run only the conformance tests whose names match this regular expression")
	keptReport = flag.String("report", "", "keep the suite's report in this file, relative to the repository's root")
)

var profiles = []string{"GATEWAY-HTTP", "GATEWAY-GRPC", "GATEWAY-TLS", "GATEWAY-TCP", "GATEWAY-UDP"}

func TestMain(m *testing.M) { cluster.Main(m) }

func TestConformance(t *testing.T) {
	bin := filepath.Join(program.Root(t), "bin")
	runner := filepath.Join(bin, "conformance.test")
	upstream(t, "test", "-c", "-vet=off", "-o", runner, ".")
	upstream(t, "build", "-o", bin, "./dns", "sigs.k8s.io/gateway-api/conformance/echo-basic")

	c, images := cluster.Start(t), registry.Start(t)
	node.Start(t, c, node.Options{Registry: images, StandIns: map[string]string{
		"registry.k8s.io/gateway-api/echo-basic": filepath.Join(bin, "echo-basic"),
		"registry.k8s.io/coredns/coredns":        filepath.Join(bin, "dns"),
	}})
	install(t, c, images)

	report := filepath.Join(t.TempDir(), "report.yaml")
	if *keptReport != "" {
		report = filepath.Join(program.Root(t), *keptReport)
	}
	var output program.Log
	suite := exec.Command(runner, "-test.v", "-test.run=TestConformance/"+*only,
		"-conformance-options-file="+writeOptions(t, c, report))
	suite.Env, suite.Stdout = c.Env(), &output
	if testing.Verbose() {
		suite.Stdout = io.MultiWriter(&output, os.Stdout)
	}
	suite.Stderr = suite.Stdout
	if err := suite.Run(); err != nil {
		failures := regexp.MustCompile(`(?m)^ *--- FAIL: .*\n`).FindAllString(output.String(), -1)
		t.Fatalf("The suite failed: %v. To see why, run with -v -only=NAME.\n%s", err, strings.Join(failures, ""))
	}
	for _, skip := range regexp.MustCompile(`--- SKIP: TestConformance/(\S+)`).FindAllStringSubmatch(output.String(), -1) {
		if !strings.Contains(skip[1], "Mesh") {
			t.Errorf("%s was skipped", skip[1])
		}
	}
	if *only == "" {
		checkReport(t, report)
	}
}

// upstream runs go in the module that pins the conformance suite.
func upstream(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = filepath.Join(program.Root(t), "test", "conformance"), append(os.Environ(), "CGO_ENABLED=0")
	return strings.TrimSpace(program.Run(t, cmd))
}

// install adds Gateway API's CRDs only once Lintel runs, which must then take them up by itself.
func install(t *testing.T, c *cluster.Cluster, images *registry.Registry) {
	ko := exec.Command("ko", "apply", "-f", "config/")
	ko.Dir, ko.Env = program.Root(t), append(c.Env(), images.KoEnv()...)
	program.Run(t, ko)
	c.MustKubectl(t, "--namespace=lintel-system", "wait", "deployment", "--all", "--for=jsonpath={.status.readyReplicas}=2", "--timeout=3m")

	// Some extended features, such as retries, exist only in the experimental channel.
	module := upstream(t, "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/gateway-api")
	c.MustKubectl(t, "apply", "--server-side", "--kustomize="+filepath.Join(module, "config", "crd", "experimental"))
	c.MustKubectl(t, "wait", "crd", "--all", "--for=condition=Established", "--timeout=3m")
	c.MustKubectl(t, "apply", "--filename="+filepath.Join(program.Root(t), "config", "gateway"))
	// One proxy for each Gateway is enough here, and halves the processes.
	c.MustKubectl(t, "--namespace=lintel-system", "patch", "configmap", "config-gateway", `--patch={"data": {"replicas": "1"}}`)
	// The suite reads the class's features before it waits for anything.
	c.MustKubectl(t, "wait", "gatewayclass/lintel", "--for=condition=Accepted", "--timeout=3m")
}

// writeOptions names no features, so the suite tests those that the GatewayClass claims.
func writeOptions(t *testing.T, c *cluster.Cluster, report string) string {
	path := filepath.Join(t.TempDir(), "options.yaml")
	options := fmt.Appendf(nil, `
gatewayClassName: lintel
conformanceProfiles: [%s]
usableNetworkAddresses: [{type: IPAddress, value: %s}]
unusableNetworkAddresses: [{type: IPAddress, value: %s}]
cleanupBaseResources: false
# Each test waits for every Gateway of their common namespace, so at once they hold each other up.
disableParallelTests: true
reportOutputPath: %q
implementation:
  organization: Lintel
  project: lintel
  url: lintel.dev/lintel
  version: devel
  contact: [CONTRIBUTING.md]
`, strings.Join(profiles, ", "), c.SpareLoadBalancerAddress(), c.NewAddress(), report)
	if err := os.WriteFile(path, options, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// checkReport fails the test if any profile is less than complete.
func checkReport(t *testing.T, path string) {
	type outcome struct {
		Result              string
		Statistics          struct{ Passed int }
		UnsupportedFeatures []string
	}
	var report struct {
		Profiles []struct {
			Name     string
			Core     outcome
			Extended *outcome
		}
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal(content, &report); err != nil {
		t.Fatal(err)
	}
	if len(report.Profiles) != len(profiles) {
		t.Errorf("The report has %d profiles, want %q", len(report.Profiles), profiles)
	}
	for _, profile := range report.Profiles {
		for _, o := range []*outcome{&profile.Core, profile.Extended} {
			if o != nil && (o.Result != "success" || o.Statistics.Passed == 0 || len(o.UnsupportedFeatures) > 0) {
				t.Errorf("%s: %+v", profile.Name, *o)
			}
		}
	}
}
