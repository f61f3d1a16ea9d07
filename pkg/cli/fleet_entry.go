package cli

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/rest"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/fleet/entry"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
)

const (
	entryTimeout = time.Minute
	maxTokenTTL  = 7 * 24 * time.Hour
)

type tokenOptions struct {
	entry.Invitation
	hubURL, hubCA, namespace string
}

func newFleetToken(cluster kubectl) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token SITE",
		Short: "Create a Site, and print what its cluster needs to join",
		Long: `Create a Site, and print what its cluster needs to join.

The output is a Secret with the hub's address, its certificate authority and a bootstrap token.
The token lets one cluster join, under this one name. Running the command again voids it.`,
		Example: `  lintel fleet token shop-17 --label region=north | kubectl --context shop-17 apply --server-side -f -`,
		Args:    cobra.ExactArgs(1),
	}
	var o tokenOptions
	flags := cmd.Flags()
	flags.StringToStringVarP(&o.Labels, "label", "l", nil, "Labels for the Site, as KEY=VALUE, by which Bundles select it.")
	flags.Var(&o.Credential, "credential", "Certificate or Token, if not the hub's default.")
	flags.DurationVar(&o.Lifetime, "ttl", time.Hour, "How long the token lasts, from 10m to 168h.")
	flags.BoolVar(&o.Replace, "replace", false, "Shut out the cluster that has joined under this name.")
	flags.StringVar(&o.hubURL, "hub-url", "", "Where the site reaches the hub's API server, if not where you do.")
	flags.StringVar(&o.hubCA, "hub-ca", "", "File with the certificate authority for --hub-url, if not your kubeconfig's.")
	flags.StringVar(&o.namespace, "agent-namespace", "lintel-system", "Namespace that the agent runs in, at the site.")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.Name = args[0]
		if err := o.check(cmd.Context()); err != nil {
			return err
		}
		config, err := cluster.restConfig()
		if err != nil {
			return err
		}
		hub, err := o.hub(config)
		if err != nil {
			return err
		}
		operator, err := entry.NewOperator(config)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), entryTimeout)
		defer cancel()
		site, token, err := operator.Invite(ctx, o.Invitation)
		if err != nil {
			return err
		}
		data, err := identity.Credential{Site: identity.Of(site), Hub: hub, Token: token.Value}.Encode()
		if err != nil {
			return err
		}
		if o.hubURL == "" && isLoopback(hub.Server) {
			fmt.Fprintf(cmd.ErrOrStderr(), "Warning: a site will hardly reach the hub at %s; give its address with --hub-url.\n", hub.Server)
		}
		if site.Status.RecoveryURL == "" {
			fmt.Fprintln(cmd.ErrOrStderr(), "Warning: the hub has no --recovery-url, so a site that is offline when its credential expires must join anew.")
		}
		fmt.Fprintf(cmd.OutOrStdout(), "# Apply this at site %s before %s. Whoever has it can join as that site.\n", site.Name, token.Expires.UTC().Format(time.RFC3339))
		return new(printers.YAMLPrinter).PrintObj(&corev1.Secret{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
			ObjectMeta: metav1.ObjectMeta{Namespace: o.namespace, Name: identity.BootstrapSecret},
			Data:       data,
		}, cmd.OutOrStdout())
	}
	return cmd
}

func (o *tokenOptions) check(ctx context.Context) error {
	if err := (&v1alpha1.Site{ObjectMeta: metav1.ObjectMeta{Name: o.Name}}).Validate(ctx); err != nil {
		return err
	}
	if o.Lifetime < v1alpha1.MinCredentialLifetime || o.Lifetime > maxTokenTTL {
		return fmt.Errorf("--ttl=%v: give a duration from 10m to 168h", o.Lifetime)
	}
	if faults := validation.IsDNS1123Label(o.namespace); len(faults) > 0 {
		return fmt.Errorf("--agent-namespace: %s", faults[0])
	}
	return nil
}

// hub returns the way to the hub that the site is to take.
func (o *tokenOptions) hub(config *rest.Config) (identity.Hub, error) {
	hub := identity.Hub{Server: config.Host, ServerName: config.ServerName, Authority: string(config.CAData)}
	if o.hubURL != "" {
		hub.Server, hub.ServerName = o.hubURL, ""
	}
	file := o.hubCA
	if file == "" && config.Insecure {
		return hub, errors.New("your kubeconfig does not check the hub's certificate, and a site must; give the authority with --hub-ca")
	} else if file == "" && hub.Authority == "" {
		file = config.CAFile
	}
	if file != "" {
		authority, err := os.ReadFile(file)
		if err != nil {
			return hub, err
		} else if len(authority) == 0 {
			return hub, fmt.Errorf("the hub's certificate authority, %s, is empty", file)
		}
		hub.Authority = string(authority)
	}
	return hub, hub.Check()
}

func isLoopback(server string) bool {
	parsed, err := url.Parse(server)
	if err != nil {
		return false
	}
	address, _ := netip.ParseAddr(parsed.Hostname())
	return address.IsLoopback() || parsed.Hostname() == "localhost"
}

func newFleetRevoke(cluster kubectl) *cobra.Command {
	return &cobra.Command{
		Use:   "revoke SITE",
		Short: "Shut a site out of the hub, at once and for good",
		Long: `Shut a site out of the hub, at once and for good.

The site goes on serving what it has. Its Site stays, with its labels, until you delete it;
"lintel fleet token" lets a cluster join under that name again.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := cluster.restConfig()
			if err != nil {
				return err
			}
			operator, err := entry.NewOperator(config)
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), entryTimeout)
			defer cancel()
			if err := operator.Revoke(ctx, args[0]); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Site %s is revoked.\n", args[0])
			return err
		},
	}
}
