// Package cli is the entry point of the lintel command. Each file declares one
// command's flags and help; the work is done under pkg/internal.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"lintel.dev/lintel/pkg/internal/terminal"
	"lintel.dev/lintel/pkg/internal/version"
)

// The exit statuses follow diff: a result that needs attention is not a failure to get one.
const (
	exitFound  = 1
	exitFailed = 2
)

// errFound ends a command whose output already says what was found.
var errFound = errors.New("something was found")

// Main runs the command line, and returns its exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	switch err := root.Execute(); {
	case err == nil:
		return 0
	case errors.Is(err, errFound):
		return exitFound
	default:
		fmt.Fprintln(stderr, "lintel:", terminal.Paragraph(err.Error()))
		return exitFailed
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "lintel",
		Short: "Lintel serves the Ingresses that were written for ingress-nginx, unchanged",
		Example: `  lintel check                                what would change in this cluster?
  lintel serve -f manifests/ --echo-backends  serve manifests here, with no cluster
  lintel explain https://shop.example/cart    which rule gets this request, and why?`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("lintel {{.Version}}\n")
	root.SetFlagErrorFunc(suggestFlag)
	root.AddCommand(newServe(), newCheck(), newExplain(), newCompare(), newStatus(), newFleet(), newTrust(), newVersion())
	return root
}

// untilSignal returns a context that the first SIGINT or SIGTERM ends. The second ends the process.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
