package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func newFleet() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fleet",
		Short: "Run many clusters from a hub",
		Long:  "Run many clusters from a hub. These commands talk to the hub's cluster, never to a site.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cluster := newKubectl()
	// All that these commands name is cluster-scoped.
	cluster.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "namespace" {
			cmd.PersistentFlags().AddFlag(flag)
		}
	})
	cmd.AddCommand(
		newFleetToken(cluster),
		newFleetRevoke(cluster),
		newFleetStatus(cluster),
		newFleetPause(cluster),
		newFleetResume(cluster),
		newFleetRollback(cluster),
	)
	return cmd
}
