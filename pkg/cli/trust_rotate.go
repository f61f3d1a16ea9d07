package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"knative.dev/pkg/apis"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	trustclient "lintel.dev/lintel/pkg/client/trust/clientset/versioned/typed/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/terminal"
)

func newTrustRotate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rotate [MESH]",
		Short: "Replace the trust anchor of a mesh, with no failed call",
		Long: `Replace the trust anchor of a mesh, with no failed call.

This restarts every meshed workload two or three times, as the Mesh's spec.restarts allows.
The command only sets the annotation ` + v1alpha1.RotateAnnotation + `; the controller does the rest.`,
		Example: `  lintel trust rotate
  lintel trust rotate linkerd --wait`,
		Args: cobra.MaximumNArgs(1),
	}
	connect := addTrustCluster(cmd)
	follow := cmd.Flags().Bool("wait", false, "Print each step, and return when the rotation has ended.")
	force := cmd.Flags().Bool("force", false, "Ask even if the Mesh is suspended, is rotating or has a fault. Where its keys are lost, this accepts an outage.")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := connect()
		if err != nil {
			return err
		}
		meshes, err := findMeshes(cmd.Context(), client, args)
		if err != nil {
			return err
		}
		if len(meshes) > 1 {
			return fmt.Errorf("the cluster has %d Meshes; name one, such as %s", len(meshes), meshes[0].Name)
		}
		mesh := &meshes[0]
		if why := whyNotRotate(mesh); why != "" && !*force {
			return fmt.Errorf("the Mesh %s %s; --force asks all the same", mesh.Name, why)
		}
		request := time.Now().UTC().Format(time.RFC3339Nano)
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, v1alpha1.RotateAnnotation, request)
		if _, err := client.Meshes().Patch(cmd.Context(), mesh.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return fmt.Errorf("asking for the rotation: %w", err)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Asked Mesh %s to rotate its anchor. lintel trust status shows how far it has come.\n", mesh.Name)
		if !*follow {
			return nil
		}
		return followRotation(cmd.Context(), client.Meshes(), mesh.Name, cmd.OutOrStdout())
	}
	return cmd
}

func whyNotRotate(mesh *v1alpha1.Mesh) string {
	switch identity := mesh.Status.GetCondition(v1alpha1.MeshIdentityReady); {
	case mesh.Spec.Suspend:
		return "is suspended"
	case mesh.Status.Rotating():
		return "is rotating already, at the step " + string(mesh.Status.Rotation.Step)
	case identity.IsFalse():
		return "has a fault: " + identity.Message
	case !identity.IsTrue():
		return "has not been seen by the trust controller"
	}
	return ""
}

// followRotation outlasts an API server that is away, since a rotation may take days.
func followRotation(ctx context.Context, meshes trustclient.MeshInterface, name string, out io.Writer) error {
	var last string
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (done bool, err error) {
		var progress string
		switch mesh, err := meshes.Get(ctx, name, metav1.GetOptions{}); {
		case apierrors.IsNotFound(err), apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
			return false, err
		case err != nil:
			progress = "Waiting for the API server: " + err.Error()
		case mesh.Status.Rotating():
			progress = string(mesh.Status.Rotation.Step) + obstacle(mesh)
		case mesh.Status.LastRequest == mesh.Annotations[v1alpha1.RotateAnnotation]:
			progress, done = "Done", true
		default:
			progress = "Waiting for the controller" + obstacle(mesh)
		}
		if progress == last {
			return done, nil
		}
		last = progress
		page := terminal.NewPage(out)
		page.Line(0, terminal.Dim.Text(time.Now().Format(time.TimeOnly)), terminal.Plain.Text(progress))
		return done, page.Flush()
	})
}

func obstacle(mesh *v1alpha1.Mesh) string {
	if mesh.Spec.Suspend {
		return ": the Mesh is suspended"
	}
	for _, condition := range []apis.ConditionType{v1alpha1.MeshIdentityReady, v1alpha1.MeshUnblocked} {
		if c := mesh.Status.GetCondition(condition); c.IsFalse() {
			return ": " + c.Message
		}
	}
	return ""
}
