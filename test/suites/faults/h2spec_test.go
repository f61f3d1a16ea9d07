//go:build linux && suite

package faults

import (
	"encoding/xml"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lintel.dev/lintel/test/program"
)

// excused are the cases that fail, each with its reason.
var excused = map[string]string{
	"http2/6.5.3 Sends multiple values of SETTINGS_INITIAL_WINDOW_SIZE":                                          "net/http takes a repeated setting for a flood, and closes",
	"http2/8.1.2.2 Sends a HEADERS frame that contains the connection-specific header field":                     "net/http answers 400 in place of a reset",
	`http2/8.1.2.2 Sends a HEADERS frame that contains the TE header field with any value other than "trailers"`: "net/http answers 400 in place of a reset",
}

// notHTTP2 fails on the plain port, which serves HTTP/1 too and so answers 400 before it closes.
const notHTTP2 = "http2/3.5 Sends invalid connection preface"

type h2specReport struct {
	Cases []struct {
		Section string  `xml:"package,attr"`
		Name    string  `xml:"classname,attr"`
		Failure *string `xml:"failure"`
		Error   *string `xml:"error"`
		Skipped *string `xml:"skipped"`
	} `xml:"testsuite>testcase"`
}

func TestH2spec(t *testing.T) {
	t.Parallel()
	h2spec := filepath.Join(program.Root(t), "bin", "h2spec")
	program.Run(t, exec.Command("go", "build", "-C", filepath.Join(program.Root(t), "hack", "tools"), "-o", h2spec, "github.com/summerwind/h2spec/cmd/h2spec"))
	p := startProxy(t, setup{flags: []string{"--default-backend-service=default/" + bystander}})
	for _, address := range []string{p.HTTP, p.HTTPS} {
		secure := address == p.HTTPS
		failed, output := runH2spec(t, h2spec, address, secure)
		maps.DeleteFunc(failed, func(title string, _ bool) bool { return excused[title] != "" || !secure && title == notHTTP2 })
		// Some cases race the answer to their own request, or count on a quick machine.
		for again := 0; again < 2 && len(failed) > 0; again++ {
			still, _ := runH2spec(t, h2spec, address, secure)
			maps.DeleteFunc(failed, func(title string, _ bool) bool { return !still[title] })
		}
		if len(failed) > 0 {
			_, details, _ := strings.Cut(output, "Failures:")
			t.Errorf("These failed three times: %q\n%s", slices.Sorted(maps.Keys(failed)), details)
		}
	}
}

func runH2spec(t *testing.T, h2spec, address string, secure bool) (failed map[string]bool, output string) {
	t.Helper()
	_, port, _ := net.SplitHostPort(address)
	file := filepath.Join(t.TempDir(), "report.xml")
	cmd := exec.Command(h2spec, "--host=127.0.0.1", "--port="+port, "--strict", "--timeout=10", "--junit-report="+file)
	if secure {
		cmd.Args = append(cmd.Args, "--tls", "--insecure")
	}
	printed, _ := cmd.CombinedOutput() // The report tells what failed.
	text, err := os.ReadFile(file)
	var report h2specReport
	if err != nil || xml.Unmarshal(text, &report) != nil || len(report.Cases) < 140 {
		t.Fatalf("There is no whole report: %v\n%s", err, printed)
	}
	failed = map[string]bool{}
	for _, c := range report.Cases {
		if c.Failure != nil || c.Error != nil || c.Skipped != nil {
			failed[c.Section+" "+c.Name] = true
		}
	}
	t.Logf("%d of %d cases pass (TLS: %t)", len(report.Cases)-len(failed), len(report.Cases), secure)
	return failed, string(printed)
}
