package sharedmain

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/system"
	"knative.dev/pkg/webhook"

	"lintel.dev/lintel/pkg/internal/telemetry"
	"lintel.dev/lintel/pkg/internal/version"
)

const defaultNamespace = "lintel-system"

// start takes the process from nothing to running controllers.
func (p *Process) start(ctx context.Context, group *errgroup.Group, constructors []injection.ControllerConstructor) error {
	// knative.dev/pkg reads the namespace from the environment only, and panics without it.
	if os.Getenv(system.NamespaceEnvKey) == "" {
		if err := os.Setenv(system.NamespaceEnvKey, defaultNamespace); err != nil {
			return err
		}
	}
	log, err := newProcessLog(p.name, p.config.Debug)
	if err != nil {
		return err
	}
	log.logger.Infow("Starting", "version", version.String(), "namespace", system.Namespace(), "flags", p.config.givenFlags())

	restConfig, err := p.config.Cluster.restConfig(p.name)
	if err != nil {
		return err
	}
	restConfig.Wrap(holdWatches)
	// Election keeps this client for itself, so that no other request can delay a renewal.
	client, err := kubernetes.NewForConfig(restConfig)
	if err != nil {
		return fmt.Errorf("making a client for %s: %w", restConfig.Host, err)
	}
	p.phase.set("waiting for the API server")
	settings, err := awaitCluster(logging.WithLogger(ctx, log.logger), client)
	if err != nil {
		return err
	}

	log.configure(settings.logging)
	ctx = log.install(ctx)
	if ctx, err = p.config.Election.install(ctx, client, p.name, settings.election); err != nil {
		return err
	}
	ctx, informers := injection.Default.SetupInformers(injection.WithConfig(ctx, restConfig), restConfig)

	exporter, err := telemetry.New(p.name, telemetry.Options{
		Health:          p.health,
		Secrets:         kubeclient.Get(ctx).CoreV1().Secrets(system.Namespace()),
		ProfilerAddress: net.JoinHostPort(p.config.ProfilerHost, strconv.Itoa(p.config.ProfilerPort)),
		Profiling:       p.config.Profiling,
	})
	if err != nil {
		return fmt.Errorf("setting up metrics and traces: %w", err)
	}
	observe := observabilityObserver(log.logger, exporter)
	observe(settings.observability)
	p.Go("exporting metrics and traces", exporter.Run)
	p.startTasks(ctx, group)

	watcher, err := newWatcher(ctx)
	if err != nil {
		return err
	}
	follow(watcher, settings.logging.Name, log.observe)
	follow(watcher, settings.observability.Name, observe)

	p.phase.set("waiting for the informers to sync")
	controllers := construct(ctx, watcher, constructors)
	if err := startWatcher(ctx, watcher); err != nil {
		return err
	}
	synced, err := p.startWebhook(ctx, controllers)
	if err != nil {
		return err
	}
	if err := p.syncInformers(ctx, informers); err != nil {
		return err
	}
	synced()
	p.startControllers(ctx, controllers)
	p.phase.set("")
	close(p.started)
	log.logger.Infow("Started", "controllers", len(controllers), "informers", len(informers))
	return nil
}

func construct(ctx context.Context, watcher configmap.Watcher, constructors []injection.ControllerConstructor) []*controller.Impl {
	var controllers []*controller.Impl
	for _, constructor := range constructors {
		if impl := constructor(ctx, watcher); impl != nil {
			controllers = append(controllers, impl)
		}
	}
	return controllers
}

func webhookHandlers(controllers []*controller.Impl) []any {
	var handlers []any
	for _, impl := range controllers {
		switch impl.Reconciler.(type) {
		case webhook.AdmissionController, webhook.ConversionController:
			handlers = append(handlers, impl.Reconciler)
		}
	}
	return handlers
}

// startWebhook serves the admission and conversion controllers, if any. The server starts before the informers,
// which may need its conversions to list anything; admission waits for a call of synced.
func (p *Process) startWebhook(ctx context.Context, controllers []*controller.Impl) (synced func(), err error) {
	handlers := webhookHandlers(controllers)
	if len(handlers) == 0 {
		return func() {}, nil
	}
	if webhook.GetOptions(ctx) == nil {
		return nil, errors.New("a constructor gave a webhook, but the context has no options for its server; use webhook.WithOptions")
	}
	server, err := webhook.New(ctx, handlers)
	if err != nil {
		return nil, fmt.Errorf("making the webhook server: %w", err)
	}
	p.Go("serving webhooks", func(ctx context.Context) error {
		if err := server.Run(ctx.Done()); err != nil {
			// The server logs the cause and returns a cancellation, which must not pass for a clean stop.
			return fmt.Errorf("port %d: %s", server.Options.Port, err.Error())
		}
		return nil
	})
	return server.InformersHaveSynced, nil
}

func (p *Process) syncInformers(ctx context.Context, informers []controller.Informer) error {
	var synced []cache.InformerSynced
	for _, informer := range informers {
		synced = append(synced, informer.HasSynced)
		p.Go("running an informer", func(context.Context) error {
			informer.Run(ctx.Done())
			return nil
		})
	}
	cache.WaitForCacheSync(ctx.Done(), synced...)
	return ctx.Err()
}

func (p *Process) startControllers(ctx context.Context, controllers []*controller.Impl) {
	for _, impl := range controllers {
		impl.Reconciler = p.guard(ctx, impl)
		p.Go("running controller "+impl.Name, func(context.Context) error { return impl.Run(ctx) })
	}
}
