package cli

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lintel.dev/lintel/pkg/internal/envflag"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/internal/serve"
	"lintel.dev/lintel/pkg/reconciler/ingress"
)

type serveCommand struct {
	config     *flags.Config
	files      serve.Files
	controller *ingress.Embedded
	sections   []flags.Section
}

func newServe() *cobra.Command {
	c := &serveCommand{config: flags.Defaults()}
	// These suit a laptop: no privilege, no exposure, and no wait after Ctrl-C.
	c.config.Translate.Address = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	c.config.Translate.HTTPPort, c.config.Translate.HTTPSPort = 8080, 8443
	c.config.Process.Linger = 0

	cmd := &cobra.Command{
		Use:   "serve (-f PATH | --kubeconfig FILE)",
		Short: "Serve Ingresses and Gateways from files or from a cluster, in one process",
		Long: `Run the translator and the proxy in one process.

With -f it needs no cluster, and applies edits to the files as they are saved. With --kubeconfig it is
a whole ingress controller. It takes all of ingress-nginx's flags, and each from LINTEL_* too.`,
		Example: `  lintel serve -f manifests/ --echo-backends
  lintel serve -f ingress.yaml --backend shop/web=127.0.0.1:3000
  helm template my-chart | lintel serve -f - --echo-backends
  lintel serve --kubeconfig ~/.kube/config --update-status=false`,
		Args: noPaths,
		RunE: c.run,
	}
	cmd.Flags().SortFlags = false
	addFilename(cmd, &c.files.Paths)
	cmd.Flags().Var(&c.files.Backends, "backend", "Point a Service at a local process. Repeat it for more.")
	cmd.Flags().BoolVar(&c.files.Echo, "echo-backends", false, "Answer for Services that have no endpoints, with the request that they got.")
	c.sections = c.config.Sections()
	addSections(cmd, c.sections)
	c.embedController(cmd.Flags())
	return cmd
}

// embedController files the flags that the controller brings along. All but the feature gates need a cluster.
func (c *serveCommand) embedController(fs *pflag.FlagSet) {
	before := pflag.NewFlagSet("", pflag.ContinueOnError)
	before.AddFlagSet(fs)
	c.controller = ingress.Embed(fs, c.config)
	fs.VisitAll(func(flag *pflag.Flag) {
		concern := flags.APIServer
		if flag.Name == "feature-gates" {
			concern = flags.Running
		}
		if before.Lookup(flag.Name) == nil {
			c.sections[slices.IndexFunc(c.sections, func(s flags.Section) bool { return s.Concerns == concern })].Flags.AddFlag(flag)
		}
	})
}

func (c *serveCommand) run(cmd *cobra.Command, args []string) error {
	if err := errors.Join(envflag.Apply(cmd.Flags()), c.config.Complete()); err != nil {
		return err
	}
	if c.config.Process.Version {
		return printVersion(cmd, args)
	}
	feed, err := c.feed(cmd)
	if err != nil {
		return err
	}
	ctx, stop := untilSignal(cmd.Context())
	defer stop()
	return serve.Run(ctx, c.config, cmd.ErrOrStderr(), feed)
}

func (c *serveCommand) feed(cmd *cobra.Command) (serve.Feed, error) {
	named := c.config.Cluster.Kubeconfig != "" || c.config.Cluster.APIServer != ""
	notes := flags.Notes(cmd.Flags())
	switch {
	case len(c.files.Paths) > 0 && named:
		return nil, errors.New("serve either files with -f or a cluster with --kubeconfig, not both")
	case len(c.files.Paths) > 0:
		// Whoever writes the files runs the process, so there are no tenants to keep off this machine.
		if !cmd.Flags().Changed("allow-local-targets") {
			c.config.Translate.AllowLocalTargets = true
		}
		c.config.AssumeClasses()
		c.config.Translate.ShareGateways, c.config.Translate.HTTP3 = true, c.controller.HTTP3()
		c.files.Stdin, c.files.Out, c.files.Notes = cmd.InOrStdin(), cmd.OutOrStdout(), slices.Concat(notes, c.notesOnClusterFlags())
		return c.files.Feed, nil
	// A controller writes status, so it never picks up the user's current cluster unasked.
	case !named && os.Getenv("KUBERNETES_SERVICE_HOST") == "":
		return nil, errors.New("give manifests with -f, or a cluster with --kubeconfig; see lintel serve --help")
	case c.files.Echo || len(c.files.Backends) > 0:
		return nil, errors.New("--backend and --echo-backends work only with -f")
	}
	return func(ctx context.Context, p *serve.Process) error {
		for _, note := range notes {
			p.Logger.Info(note.String())
		}
		c.controller.SetProxyLogLevel = p.Level.SetLevel
		return c.controller.Run(ctx, p.Proxy, p.Probes)
	}, nil
}

func (c *serveCommand) notesOnClusterFlags() []finding.Finding {
	var notes []finding.Finding
	for _, section := range c.sections {
		section.Flags.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed && section.Concerns == flags.APIServer {
				notes = append(notes, finding.Finding{Object: flags.Object(flag.Name), Severity: finding.Note, Message: "has no effect without a cluster"})
			}
		})
	}
	return notes
}
