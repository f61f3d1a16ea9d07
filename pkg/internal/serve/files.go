package serve

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"sync"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/chain"
	"lintel.dev/lintel/pkg/internal/enginemetrics"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/manifest"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/routes"
	"lintel.dev/lintel/pkg/internal/standin"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/translators"
)

// Files feeds a proxy from manifests.
type Files struct {
	Paths    []string
	Backends Backends
	// Echo answers for the Services that have no endpoints.
	Echo bool
	// Notes are about the command line, and are shown with the first findings.
	Notes []finding.Finding

	Stdin io.Reader
	// Out gets the routes and the findings.
	Out io.Writer
}

// fileFeed is the state of Files.Feed.
type fileFeed struct {
	Files
	*Process
	files     *manifest.Live
	source    *standin.Source
	engine    *translate.Engine
	completer *chain.Completer
	echoes    echoes
	// used marks the Backends that some Service's port has taken, and idle the Services that nothing answers for.
	used   map[backend]bool
	idle   map[types.NamespacedName]bool
	lister routes.Lister
	// shown holds the rows of each host, as they were last printed.
	shown map[model.Key][]row
}

// Feed is a Feed.
func (files Files) Feed(ctx context.Context, p *Process) error {
	live, err := manifest.Watch(files.Paths, files.Stdin)
	if err != nil {
		return err
	}
	defer live.Close()
	f := &fileFeed{
		Files: files, Process: p, files: live, completer: chain.New(p.Config.Translate.AllowLocalTargets),
		echoes: echoes{addresses: map[types.NamespacedName]netip.AddrPort{}},
		used:   map[backend]bool{}, idle: map[types.NamespacedName]bool{}, shown: map[model.Key][]row{},
	}
	defer f.echoes.close()
	f.source = standin.NewSource(f.standIns)
	f.engine = translate.NewEngine(f.source, p.Config.Translate, translators.All()...)
	if p.Config.Translate.Metrics.Enabled {
		p.Probes.AddGatherer(enginemetrics.New(p.Config, f.engine, func() (leads, elected bool) { return true, false }))
	}

	result, rejections := f.apply(ctx, manifest.Change{Put: live.Objects()})
	// Readiness tells an HTTP port, which is fatal, from that of a TCP service, which is a finding.
	if err := p.Proxy.Ready(); err != nil && slices.ContainsFunc(rejections, func(r model.Rejection) bool { return r.Key.Kind == model.KindListener }) {
		return fmt.Errorf("%w; choose another with --address, --http-port or --https-port", err)
	}
	f.showStart(result, rejections)

	var profiler sync.WaitGroup
	defer profiler.Wait()
	if p.Config.Process.Profiling {
		profiler.Go(func() { p.profile(ctx) })
	}
	live.Follow(ctx, func(change manifest.Change) {
		result, rejections := f.apply(ctx, change)
		f.showChange(change, result, rejections)
	})
	return nil
}

func (f *fileFeed) apply(ctx context.Context, change manifest.Change) (translate.Result, []model.Rejection) {
	if f.Config.CompleteChains {
		f.completeChains(ctx, change.Put)
	}
	result := f.engine.Update(f.source.Apply(change.Put, change.Deleted)...)
	return result, f.Proxy.Apply(result.Delta)
}

// completeChains replaces each Secret with a copy that has its intermediate certificates.
func (f *fileFeed) completeChains(ctx context.Context, objects []translate.Object) {
	for i, object := range objects {
		if secret, ok := object.(*corev1.Secret); ok {
			secret = secret.DeepCopy()
			if err := f.completer.Complete(ctx, secret); err != nil {
				f.Logger.Warn("Serving an incomplete chain", zap.String("secret", secret.Namespace+"/"+secret.Name), zap.Error(err))
			}
			objects[i] = secret
		}
	}
}

// standIns is a standin.Policy.
func (f *fileFeed) standIns(service standin.Service, port corev1.ServicePort) []netip.AddrPort {
	delete(f.idle, service.NamespacedName)
	var addresses []netip.AddrPort
	for _, b := range f.Backends {
		if b.standsFor(service.NamespacedName, port) {
			addresses, f.used[b] = append(addresses, b.address), true
		}
	}
	if len(addresses) > 0 || service.Reachable || port.Protocol != corev1.ProtocolTCP {
		return addresses
	}
	if f.Echo {
		address, err := f.echoes.addressOf(service.NamespacedName)
		if err == nil {
			return []netip.AddrPort{address}
		}
		f.Logger.Warn("Could not start an echo backend", zap.Stringer("service", service), zap.Error(err))
	}
	f.idle[service.NamespacedName] = true
	return nil
}
