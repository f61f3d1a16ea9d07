package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/apis"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	trustclient "lintel.dev/lintel/pkg/client/trust/clientset/versioned/typed/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/terminal"
)

func newTrust() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Show and rotate the certificates of a Linkerd mesh",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newTrustStatus(), newTrustRotate())
	return cmd
}

// addTrustCluster adds kubectl's flags. A Mesh has no namespace, so that one is left out.
func addTrustCluster(cmd *cobra.Command) func() (*trustclient.TrustV1alpha1Client, error) {
	cluster := newKubectl()
	cluster.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "namespace" {
			cmd.Flags().AddFlag(flag)
		}
	})
	return func() (*trustclient.TrustV1alpha1Client, error) {
		config, err := cluster.restConfig()
		if err != nil {
			return nil, err
		}
		config.Timeout = cmp.Or(config.Timeout, statusTimeout)
		return trustclient.NewForConfig(config)
	}
}

// findMeshes returns the Mesh that is named, or else all, and never none.
func findMeshes(ctx context.Context, client trustclient.MeshesGetter, names []string) ([]v1alpha1.Mesh, error) {
	list, err := client.Meshes().List(ctx, metav1.ListOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, errors.New("the cluster does not know the kind Mesh; apply config/trust/")
	case err != nil:
		return nil, fmt.Errorf("listing the Meshes: %w", err)
	case len(list.Items) == 0:
		return nil, errors.New("the cluster has no Mesh; docs/trust.md shows how to make one")
	case len(names) == 0:
		return list.Items, nil
	}
	named := slices.DeleteFunc(list.Items, func(mesh v1alpha1.Mesh) bool { return mesh.Name != names[0] })
	if len(named) == 0 {
		return nil, fmt.Errorf("there is no Mesh named %q; lintel trust status lists them", names[0])
	}
	return named, nil
}

type meshReport struct {
	Name       string              `json:"name"`
	Namespace  string              `json:"namespace"`
	Status     v1alpha1.MeshStatus `json:"status"`
	Injections []injectionReport   `json:"injections"`
}

type injectionReport struct {
	Name   string                           `json:"name"`
	Status v1alpha1.WorkloadInjectionStatus `json:"status"`
}

func newTrustStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [MESH]",
		Short: "Show each Mesh: its certificates, its rotation, and the workloads that hold it up",
		Long: `Show each Mesh: its certificates, its rotation, and the workloads that hold it up.

The exit status is 1 if a Mesh or a WorkloadInjection is not ready, or a certificate has expired.`,
		Example: `  lintel trust status
  lintel trust status -o json | jq -r '.meshes[].status.anchor.notAfter'`,
		Args: cobra.MaximumNArgs(1),
	}
	connect, format := addTrustCluster(cmd), addFormat(cmd, "text", "json")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := connect()
		if err != nil {
			return err
		}
		meshes, err := findMeshes(cmd.Context(), client, args)
		if err != nil {
			return err
		}
		all, err := client.WorkloadInjections().List(cmd.Context(), metav1.ListOptions{})
		if err != nil {
			return fmt.Errorf("listing the WorkloadInjections: %w", err)
		}
		var reports []meshReport
		page, now, well := terminal.NewPage(cmd.OutOrStdout()), time.Now(), true
		for _, mesh := range meshes {
			report := meshReport{Name: mesh.Name, Namespace: mesh.Spec.Namespace, Status: mesh.Status, Injections: []injectionReport{}}
			page.Mesh(&mesh, now)
			well = well && isWell(&mesh, now)
			for _, injection := range all.Items {
				if injection.SetDefaults(cmd.Context()); injection.Spec.Mesh == mesh.Name {
					report.Injections = append(report.Injections, injectionReport{injection.Name, injection.Status})
					page.Injection(&injection)
					well = well && injection.Status.GetCondition(apis.ConditionReady).IsTrue()
				}
			}
			reports = append(reports, report)
		}
		if format.chosen == "json" {
			err = writeJSON(cmd.OutOrStdout(), struct {
				Meshes []meshReport `json:"meshes"`
			}{reports})
		} else {
			err = page.Flush()
		}
		if err == nil && !well {
			return errFound
		}
		return err
	}
	return cmd
}

// isWell looks at the dates too, since a controller that is down leaves its last word standing.
func isWell(mesh *v1alpha1.Mesh, now time.Time) bool {
	for _, certificate := range mesh.Status.Certificates() {
		if !now.Before(certificate.NotAfter.Time) {
			return false
		}
	}
	return mesh.Status.IsReady()
}
