package check

import (
	"io"
	"os/exec"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/installation"
	"lintel.dev/lintel/pkg/internal/manifest"
	"lintel.dev/lintel/test/program"
)

// BenchmarkCheck covers all that `lintel check -f` does with 5,000 Ingresses.
func BenchmarkCheck(b *testing.B) {
	estate := program.Run(b, exec.Command(program.Build(b, "./test/estate"), "-ingresses=5000"))
	for b.Loop() {
		in, err := installation.FromFiles([]string{manifest.Stdin}, strings.NewReader(estate), installation.Options{})
		if err != nil {
			b.Fatal(err)
		}
		report, err := Run(b.Context(), in, "")
		if err != nil || report.Summary.Same != 5000 {
			b.Fatal(report.Summary, err)
		}
		if err := report.WriteText(io.Discard, false); err != nil {
			b.Fatal(err)
		}
	}
}
