package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/terminal"
)

const statusTimeout = 30 * time.Second

func newStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the controllers and proxies of a cluster, and the objects with findings",
		Long: `Show the controllers and proxies of a cluster, and the objects with findings.

The leading controller publishes all of this in the ConfigMap lintel-status, which is all that
this command reads. The exit status is 1 if the leader has stopped doing so.`,
		Example: `  lintel status
  lintel status -o json | jq '.totals.proxies == .totals.proxiesInSync'`,
		Args: cobra.NoArgs,
	}
	cluster := newKubectl()
	cmd.Flags().AddFlagSet(cluster.flags)
	cmd.Flags().Lookup("namespace").Usage = "Namespace that Lintel runs in, if not lintel-system."
	format := addFormat(cmd, "text", "json")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		status, err := readStatus(cmd.Context(), cluster)
		if err != nil {
			return err
		}
		now := time.Now()
		if format.chosen == "json" {
			err = writeJSON(cmd.OutOrStdout(), struct {
				Stale bool `json:"stale"`
				*overview.Overview
			}{status.Stale(now), status})
		} else {
			page := terminal.NewPage(cmd.OutOrStdout())
			page.Overview(status, now)
			err = page.Flush()
		}
		if err == nil && status.Stale(now) {
			return errFound
		}
		return err
	}
	return cmd
}

func readStatus(ctx context.Context, cluster kubectl) (*overview.Overview, error) {
	config, err := cluster.restConfig()
	if err != nil {
		return nil, err
	}
	config.Timeout = cmp.Or(config.Timeout, statusTimeout)
	client, err := coreclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	namespace := cmp.Or(*cluster.Namespace, "lintel-system")
	configMap, err := client.ConfigMaps(namespace).Get(ctx, overview.ConfigMapName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("namespace %s has no ConfigMap %s; if Lintel is installed elsewhere, say where with -n", namespace, overview.ConfigMapName)
	} else if err != nil {
		return nil, fmt.Errorf("reading the status: %w", err)
	}
	return overview.Parse(configMap.Data)
}
