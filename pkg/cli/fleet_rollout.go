package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"lintel.dev/lintel/pkg/client/fleet/clientset/versioned"
	"lintel.dev/lintel/pkg/internal/fleet/steer"
	"lintel.dev/lintel/pkg/internal/terminal"
)

func newFleetPause(cluster kubectl) *cobra.Command {
	return steering(cluster, &cobra.Command{
		Use:   "pause BUNDLE",
		Short: "Keep a Bundle's changes from reaching more sites",
		Long: `Keep a Bundle's changes from reaching more sites, until "lintel fleet resume".

Sites that have the newest revision keep it and go on judging it, and a failure is still rolled back.`,
	}, func(ctx context.Context, w steer.Wheel) (string, error) { return w.Pause(ctx) })
}

func newFleetResume(cluster kubectl) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume BUNDLE",
		Short: "Go on with a rollout that is paused, waits for proof, or was rolled back",
		Example: `  lintel fleet resume shop
  lintel fleet resume shop --without-proof
  lintel fleet resume shop --retry`,
	}
	withoutProof := cmd.Flags().Bool("without-proof", false, "Pass the wave that has too few requests, or no site that answers.")
	retry := cmd.Flags().Bool("retry", false, "Roll out again what was rolled back, or failed at some sites, as a new revision.")
	cmd.MarkFlagsMutuallyExclusive("without-proof", "retry")
	return steering(cluster, cmd, func(ctx context.Context, w steer.Wheel) (string, error) {
		switch {
		case *withoutProof:
			return w.Advance(ctx)
		case *retry:
			return w.Retry(ctx)
		}
		return w.Resume(ctx)
	})
}

func newFleetRollback(cluster kubectl) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback BUNDLE",
		Short: "Take every site back to the last good revision, at once",
		Long: `Take every site back to the last good revision, at once. After a complete rollout, that is the good one before it.

The Bundle's spec stays as it is, and does not go out again until you change it or run "lintel fleet resume --retry".`,
		Example: `  lintel fleet rollback shop
  lintel fleet rollback shop --to 4`,
	}
	to := cmd.Flags().Int64("to", 0, "Revision to go back to, of those that \"lintel fleet status BUNDLE\" lists.")
	return steering(cluster, cmd, func(ctx context.Context, w steer.Wheel) (string, error) {
		if cmd.Flags().Changed("to") && *to < 1 {
			return "", fmt.Errorf("--to=%d: revisions count from 1", *to)
		}
		return w.RollBack(ctx, *to)
	})
}

// steering makes a command take one step with the Bundle that it names, and print where that leads.
func steering(cluster kubectl, cmd *cobra.Command, step func(context.Context, steer.Wheel) (string, error)) *cobra.Command {
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := cluster.restConfig()
		if err != nil {
			return err
		}
		client, err := versioned.NewForConfig(config)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), entryTimeout)
		defer cancel()
		wheel, err := steer.Take(ctx, client.FleetV1alpha1(), args[0])
		if err != nil {
			return err
		}
		outcome, err := step(ctx, wheel)
		if err != nil {
			return err
		}
		page := terminal.NewPage(cmd.OutOrStdout())
		page.Line(0, terminal.Plain.Text("Bundle "+args[0]+": "+outcome))
		return page.Flush()
	}
	return cmd
}
