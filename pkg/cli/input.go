package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/internal/installation"
	"lintel.dev/lintel/pkg/internal/terminal"
)

// input is the flags that say which installation a command reads: files, or else a cluster.
type input struct {
	paths      []string
	controller string
	kubectl    *genericclioptions.ConfigFlags
	// cluster holds kubectl's flags, and routing those of the controller's that can be overridden.
	cluster, routing *pflag.FlagSet
}

// addInput comes after the command's other flags.
func addInput(cmd *cobra.Command) *input {
	in := &input{
		kubectl: genericclioptions.NewConfigFlags(true),
		cluster: pflag.NewFlagSet("", pflag.ContinueOnError),
		routing: pflag.NewFlagSet("", pflag.ContinueOnError),
	}
	addFilename(cmd, &in.paths)
	cmd.Flags().StringVar(&in.controller, "controller", "", "The `NAMESPACE/NAME` of ingress-nginx's Deployment or DaemonSet, if there are several.")
	in.kubectl.AddFlags(in.cluster)
	in.cluster.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace"}, flag.Name)
	})
	for _, section := range flags.Defaults().Sections() {
		if section.Concerns == flags.Routing {
			in.routing.AddFlagSet(section.Flags)
		}
	}
	addSections(cmd, []flags.Section{
		{Title: "Without -f, the cluster (kubectl's other flags work too)", Flags: in.cluster},
		{Title: "In place of the controller's own flags", Flags: in.routing},
	})
	return in
}

func addFilename(cmd *cobra.Command, paths *[]string) {
	cmd.Flags().StringArrayVarP(paths, "filename", "f", nil, "A manifest, a folder of them, or - for standard input. Repeat it for each `PATH`.")
}

func (in *input) read(cmd *cobra.Command) (*installation.Installation, error) {
	options := installation.Options{Controller: in.controller}
	in.routing.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			options.Overrides = append(options.Overrides, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	if len(in.paths) > 0 {
		if cmd.Flags().Changed("kubeconfig") || cmd.Flags().Changed("context") {
			return nil, errors.New("-f reads files and no cluster; drop it, or drop --kubeconfig and --context")
		}
		return installation.FromFiles(in.paths, cmd.InOrStdin(), options)
	}
	config, err := in.restConfig()
	if err != nil {
		return nil, err
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	cluster := installation.Cluster{Client: client, Name: "the cluster at " + config.Host, Namespace: *in.kubectl.Namespace}
	return installation.FromCluster(cmd.Context(), cluster, options)
}

func (in *input) restConfig() (*rest.Config, error) {
	config, err := in.kubectl.ToRESTConfig()
	// With nothing configured, kubectl's loader falls back to a port on this machine.
	if clientcmd.IsEmptyConfig(err) || err == nil && config.Host == clientcmd.ClusterDefaults.Server && *in.kubectl.APIServer == "" {
		return nil, errors.New("no cluster is configured; give manifests with -f, or a cluster with --kubeconfig")
	} else if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.QPS = -1 // Requests are bounded by how many run at once.
	config.WarningHandler = rest.NoWarnings{}
	return config, nil
}

// translate is for commands that have no place of their own to report what could not be read.
func (in *input) translate(cmd *cobra.Command) (*installation.Translation, error) {
	installed, err := in.read(cmd)
	if err != nil {
		return nil, err
	}
	page := terminal.NewPage(cmd.ErrOrStderr())
	for _, problem := range installed.Problems {
		if problem.Severity != finding.Note {
			page.Finding(0, problem, finding.Object{})
		}
	}
	if err := page.Flush(); err != nil {
		return nil, err
	}
	return installed.TranslateSole(cmd.Context())
}
