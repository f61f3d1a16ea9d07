package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// kubectl finds a cluster as kubectl does, with its flags. Help shows only the common ones.
type kubectl struct {
	*genericclioptions.ConfigFlags
	flags *pflag.FlagSet
}

func newKubectl() kubectl {
	k := kubectl{genericclioptions.NewConfigFlags(true), pflag.NewFlagSet("", pflag.ContinueOnError)}
	k.AddFlags(k.flags)
	k.flags.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace"}, flag.Name)
	})
	return k
}

var errNoCluster = errors.New("no cluster is configured; name one with --kubeconfig")

func (k kubectl) restConfig() (*rest.Config, error) {
	config, err := k.ToRESTConfig()
	// With nothing configured, kubectl's loader falls back to a port on this machine.
	if clientcmd.IsEmptyConfig(err) || err == nil && config.Host == clientcmd.ClusterDefaults.Server && *k.APIServer == "" {
		return nil, errNoCluster
	} else if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.QPS = -1 // Requests are bounded by how many run at once.
	config.WarningHandler = rest.NoWarnings{}
	return config, nil
}
