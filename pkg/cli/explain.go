package cli

import (
	"errors"
	"net/http"
	"net/netip"

	"github.com/spf13/cobra"

	"lintel.dev/lintel/pkg/internal/explain"
)

func newExplain() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain URL",
		Short: "Show which rule gets a request, and what the backend receives",
		Long: `Run one request through the real router and filters, and send nothing.

It shows which rule of which object wins and why the nearest others lose, each filter in order,
and the request as the backend would get it. It reads manifests, or else the current cluster.`,
		Example: `  lintel explain https://shop.example/cart
  lintel explain -f manifests/ -X POST -H 'X-Canary: always' http://shop.example/`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give one URL, as in: lintel explain https://shop.example/cart")
			}
			return nil
		},
	}
	var (
		question explain.Question
		extra    headers
	)
	fs := cmd.Flags()
	fs.SortFlags = false
	fs.StringVarP(&question.Method, "request", "X", http.MethodGet, "The request's `METHOD`.")
	fs.VarP(&extra, "header", "H", "Add a header to the request.")
	fs.TextVar(&question.Client, "client", netip.MustParseAddr("203.0.113.1"), "The `IP` address that the request comes from.")
	fs.StringVar(&question.Gateway, "gateway", "", "The `NAMESPACE/NAME` of the Gateway that gets the request, if several could.")
	output := addFormat(cmd, "text", "json")
	in := addInput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		translation, err := in.translate(cmd)
		if err != nil {
			return err
		}
		question.URL, question.Header = args[0], extra
		report, err := explain.Run(translation, question)
		if err != nil {
			return err
		}
		if output.chosen == "json" {
			return writeJSON(cmd.OutOrStdout(), report)
		}
		return report.WriteText(cmd.OutOrStdout())
	}
	return cmd
}
