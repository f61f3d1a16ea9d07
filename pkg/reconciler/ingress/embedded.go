package ingress

import (
	"context"
	"os"

	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	corev1 "k8s.io/api/core/v1"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"

	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/internal/health"
	"lintel.dev/lintel/pkg/internal/serving"
	"lintel.dev/lintel/pkg/reconciler/gateway"
	"lintel.dev/lintel/pkg/sharedmain"
)

// Embedded is the controller of `lintel serve --kubeconfig`, whose proxy is in the same process.
type Embedded struct {
	// SetProxyLogLevel, if set before Run, is given the proxy's level in config-logging.
	SetProxyLogLevel func(zapcore.Level)

	options Options
	process *sharedmain.Config
}

// Proxy is what an Embedded controller configures.
type Proxy interface {
	serving.Proxy
	SetZone(string)
}

// Embed adds the flags of sharedmain to a set on which config is registered.
func Embed(set *pflag.FlagSet, config *flags.Config) *Embedded {
	e := &Embedded{options: Options{set: set, config: config}, process: sharedmain.DefaultConfig()}
	e.options.addGates()
	e.process.AddFlags(set)
	return e
}

// HTTP3 reports whether that feature gate is on, once the flags are parsed.
func (e *Embedded) HTTP3() bool { return *e.options.http3 }

// Run configures the proxy until ctx ends. It adds its checks and metrics to a health server that the caller serves.
// In a pod, NODE_NAME gives the proxy its zone, and the Ingresses their address if no flag does.
func (e *Embedded) Run(ctx context.Context, proxy Proxy, probes *health.Server) error {
	e.process.Health = probes
	e.options.config.Translate.ShareGateways = true
	ctx, err := e.options.apply(ctx, e.process)
	if err != nil {
		return err
	}
	node := os.Getenv("NODE_NAME")
	connect := func(ctx context.Context, watcher configmap.Watcher) *controller.Impl {
		if e.options.config.Translate.EnableTopologyAwareRouting {
			proxy.SetZone(findZone(ctx, node))
		}
		// -v 5 on the command line holds for the proxy whatever the ConfigMap says.
		if e.SetProxyLogLevel != nil && !e.process.Debug {
			watcher.Watch(logging.ConfigMapName(), e.observeLogging)
		}
		return nil
	}
	return sharedmain.New("controller", e.process).Run(serving.With(ctx, serving.NewLocal(proxy, node)), connect, NewController, gateway.NewController)
}

// observeLogging passes over a bad edit, which sharedmain reports.
func (e *Embedded) observeLogging(configMap *corev1.ConfigMap) {
	if config, err := sharedmain.ParseLogging(configMap); err == nil {
		e.SetProxyLogLevel(config.Level("proxy"))
	}
}

func findZone(ctx context.Context, node string) string {
	zone, err := serving.ZoneOf(ctx, kubeclient.Get(ctx), node)
	if err != nil {
		logging.FromContext(ctx).Warnw("Using the endpoints of every zone; set NODE_NAME, and grant the right to get nodes", zap.Error(err))
	}
	return zone
}
