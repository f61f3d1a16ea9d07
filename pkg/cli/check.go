package cli

import (
	"github.com/spf13/cobra"

	"lintel.dev/lintel/pkg/internal/check"
)

func newCheck() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Tell what would change if Lintel replaced ingress-nginx",
		Long: `Give each Ingress a verdict: same, differs or refused. Each finding has its place, reason and fix.

It reads manifests, or else the current cluster, where it changes nothing. In both it finds
ingress-nginx's flags and ConfigMap by itself. It exits with 1 if anything is refused.`,
		Example: `  lintel check
  lintel check -f manifests/
  helm template my-chart | lintel check -f -
  lintel check -o html > report.html`,
		Args: noPaths,
	}
	output := addFormat(cmd, "text", "json", "html")
	quiet := cmd.Flags().BoolP("quiet", "q", false, "In text, list only what differs or is refused.")
	in := addInput(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		installed, err := in.read(cmd)
		if err != nil {
			return err
		}
		report, err := check.Run(cmd.Context(), installed, *in.kubectl.Namespace)
		if err != nil {
			return err
		}
		switch out := cmd.OutOrStdout(); output.chosen {
		case "json":
			err = writeJSON(out, report)
		case "html":
			err = report.WriteHTML(out)
		default:
			err = report.WriteText(out, *quiet)
		}
		if err == nil && report.AnyRefused() {
			return errFound
		}
		return err
	}
	return cmd
}
