package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/internal/installation"
	"lintel.dev/lintel/pkg/internal/terminal"
)

// input is the flags that say which installation a command reads: files, or else a cluster.
type input struct {
	paths      []string
	controller string
	kubectl    kubectl
	// routing holds those of the controller's flags that can be overridden.
	routing *pflag.FlagSet
}

// addInput comes after the command's other flags.
func addInput(cmd *cobra.Command) *input {
	in := &input{kubectl: newKubectl(), routing: pflag.NewFlagSet("", pflag.ContinueOnError)}
	addFilename(cmd, &in.paths)
	cmd.Flags().StringVar(&in.controller, "controller", "", "The `NAMESPACE/NAME` of ingress-nginx's Deployment or DaemonSet, if there are several.")
	for _, section := range flags.Defaults().Sections() {
		if section.Concerns == flags.Routing {
			in.routing.AddFlagSet(section.Flags)
		}
	}
	addSections(cmd, []flags.Section{
		{Title: "Without -f, the cluster (kubectl's other flags work too)", Flags: in.kubectl.flags},
		{Title: "In place of the controller's own flags", Flags: in.routing},
	})
	return in
}

func addFilename(cmd *cobra.Command, paths *[]string) {
	cmd.Flags().StringArrayVarP(paths, "filename", "f", nil, "A manifest, a folder of them, or - for standard input. Repeat it for each `PATH`.")
}

func (in *input) read(cmd *cobra.Command) (*installation.Installation, error) {
	// These commands are short-lived, and keep most of what they allocate, so collecting often gains nothing.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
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
	config, err := in.kubectl.restConfig()
	if errors.Is(err, errNoCluster) {
		return nil, fmt.Errorf("%w, or give manifests with -f", err)
	} else if err != nil {
		return nil, err
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	custom, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	cluster := installation.Cluster{Client: client, Custom: custom, Name: "the cluster at " + config.Host, Namespace: *in.kubectl.Namespace}
	return installation.FromCluster(cmd.Context(), cluster, options)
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
