package cli

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"lintel.dev/lintel/pkg/internal/compare"
	"lintel.dev/lintel/pkg/internal/manifest"
	"lintel.dev/lintel/pkg/internal/routes"
)

type compareCommand struct {
	options       compare.Options
	headers       headers
	logPath, host string
	output        *format
	input         *input
}

func newCompare() *cobra.Command {
	c := &compareCommand{options: compare.Options{Old: compare.Side{}, New: compare.Side{}, Header: http.Header{}}}
	cmd := &cobra.Command{
		Use:   "compare --old ADDRESS --new ADDRESS",
		Short: "Send the same safe requests to two controllers, and list the differences",
		Long: `Compare the status, redirect, headers and certificate that two controllers answer with.

The requests are derived from the routes, in manifests or the current cluster, or read from an
access log. Only GET, HEAD and OPTIONS are ever sent. It exits with 1 if anything differs.

An address is HOST for ports 80 and 443, HOST:PORT for HTTP alone, or a list such as
http://HOST:8080,https://HOST:8443.`,
		Example: `  lintel compare --old 203.0.113.10 --new 203.0.113.20
  lintel compare --old 127.0.0.1:8081 --new 127.0.0.1:8080 -f manifests/
  kubectl -n ingress-nginx logs deploy/ingress-nginx-controller | lintel compare --old OLD --new NEW --log -`,
		Args: noPaths,
		RunE: c.run,
	}
	fs := cmd.Flags()
	fs.SortFlags = false
	fs.Var(c.options.Old, "old", "Where the present controller listens.")
	fs.Var(c.options.New, "new", "Where its replacement listens.")
	fs.StringVar(&c.logPath, "log", "", "Take the requests from this access log, in the default format or JSON; - is standard input.")
	fs.StringVar(&c.host, "host", "", "Host for log lines that name none. By default the routes tell it.")
	fs.Float64Var(&c.options.Rate, "rate", 10, "Most requests a second to each side.")
	fs.IntVar(&c.options.Limit, "max-requests", 5000, "Most distinct requests.")
	fs.DurationVar(&c.options.Timeout, "timeout", 10*time.Second, "Longest wait for an answer.")
	fs.VarP(&c.headers, "header", "H", "Add a header to every request.")
	fs.StringSliceVar(&c.options.IgnoreHeaders, "ignore-header", nil, "Response headers to leave out of the comparison.")
	c.output = addFormat(cmd, "text", "json")
	c.input = addInput(cmd)
	return cmd
}

func (c *compareCommand) run(cmd *cobra.Command, _ []string) error {
	if err := c.validate(); err != nil {
		return err
	}
	requests, err := c.requests(cmd)
	if err != nil {
		return err
	}
	ctx, stop := untilSignal(cmd.Context())
	defer stop()
	c.options.Progress = compare.ProgressBar(cmd.ErrOrStderr())
	report, err := compare.Run(ctx, requests, c.options)
	if err != nil {
		return err
	}
	if c.output.chosen == "json" {
		err = writeJSON(cmd.OutOrStdout(), report)
	} else {
		err = report.WriteText(cmd.OutOrStdout())
	}
	switch {
	case err == nil && report.Differing > 0:
		return errFound
	case err == nil && ctx.Err() != nil:
		return errors.New("interrupted")
	}
	return err
}

func (c *compareCommand) validate() error {
	o := &c.options
	for _, h := range c.headers {
		o.Header.Add(h.Name, h.Value)
	}
	switch {
	case len(o.Old) == 0 || len(o.New) == 0:
		return errors.New("give both --old and --new")
	case !(o.Rate > 0 && o.Rate <= compare.MaxRate) || o.Limit < 1 || o.Timeout <= 0:
		return fmt.Errorf("--rate, --max-requests and --timeout must be above 0, and --rate at most %d", compare.MaxRate)
	case o.Header.Get("Host") != "":
		return errors.New("the host comes from the routes or the log; use --host for a log that has none")
	case c.host != "" && c.logPath == "":
		return errors.New("--host applies only to --log")
	case c.logPath == manifest.Stdin && slices.Contains(c.input.paths, manifest.Stdin):
		return errors.New("--log and -f cannot both read standard input")
	}
	return nil
}

func (c *compareCommand) requests(cmd *cobra.Command) ([]compare.Request, error) {
	if c.logPath == "" {
		rules, err := c.rules(cmd)
		return compare.FromRules(rules), err
	}
	text := cmd.InOrStdin()
	if c.logPath != manifest.Stdin {
		file, err := os.Open(c.logPath)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		text = file
	}
	// The routes are read only if some line turns out to need them.
	hosts := sync.OnceValues(func() (compare.Hosts, error) {
		rules, err := c.rules(cmd)
		return compare.HostsOf(rules), err
	})
	log, err := compare.ReadLog(text, c.options.Limit, func(upstream, target string) (string, error) {
		if c.host != "" {
			return c.host, nil
		}
		known, err := hosts()
		if err != nil {
			return "", fmt.Errorf("the log names no hosts, so it needs --host or the routes: %w", err)
		}
		return known.Find(upstream, target), nil
	})
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), log)
	return log.Requests, nil
}

func (c *compareCommand) rules(cmd *cobra.Command) ([]routes.Rule, error) {
	translation, err := c.input.translate(cmd)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(new(routes.Lister).Rules(translation.Entries), func(rule routes.Rule) bool {
		namespace := *c.input.kubectl.Namespace
		return !rule.IsHTTP() || rule.Port != 0 || namespace != "" && rule.Origin.Namespace != namespace
	}), nil
}
