package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"lintel.dev/lintel/pkg/client/fleet/clientset/versioned"
	"lintel.dev/lintel/pkg/internal/fleet/board"
	"lintel.dev/lintel/pkg/internal/terminal"
)

func newFleetStatus(cluster kubectl) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [BUNDLE]",
		Short: "Show the rollouts and the sites",
		Long: `Show the rollouts and the sites. With a Bundle's name, show its revisions and what each site made of it.

The exit status is 1 if a Bundle is invalid, was rolled back, or has failed at a site.`,
		Example: `  lintel fleet status
  lintel fleet status shop --watch
  lintel fleet status --site shop-17
  lintel fleet status -o json | jq -r '.sites[] | select(.online | not) | .name'`,
		Args: cobra.MaximumNArgs(1),
	}
	var query board.Query
	cmd.Flags().StringVar(&query.Site, "site", "", "Show this site in full.")
	watch := cmd.Flags().BoolP("watch", "w", false, "Show each change until interrupted; as JSON, one line for each.")
	format := addFormat(cmd, "text", "json")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			query.Bundle = args[0]
		}
		config, err := cluster.restConfig()
		if err != nil {
			return err
		}
		if !*watch {
			config.Timeout = cmp.Or(config.Timeout, statusTimeout)
		}
		client, err := versioned.NewForConfig(config)
		if err != nil {
			return err
		}
		out, asJSON := cmd.OutOrStdout(), format.chosen == "json"
		if *watch {
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			return board.Watch(ctx, client, query, func(b *board.Board) error { return showChange(out, b, asJSON) },
				func(err error) { fmt.Fprintln(cmd.ErrOrStderr(), "lintel: what is shown may be old:", err) })
		}
		b, err := board.Read(cmd.Context(), client, query)
		if err != nil {
			return err
		}
		if asJSON {
			err = writeJSON(out, b)
		} else {
			page := terminal.NewPage(out)
			b.Print(page)
			err = page.Flush()
		}
		if err == nil && b.NeedsOperator() {
			return errFound
		}
		return err
	}
	return cmd
}

func showChange(out io.Writer, b *board.Board, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(out).Encode(b)
	}
	if terminal.Interactive(out) {
		const clearScreen = "\x1b[H\x1b[2J"
		fmt.Fprint(out, clearScreen)
	}
	page := terminal.NewPage(out)
	page.Line(0, terminal.Dim.Text("As of "+time.Now().Format(time.TimeOnly)))
	b.Print(page)
	page.Line(0)
	return page.Flush()
}
