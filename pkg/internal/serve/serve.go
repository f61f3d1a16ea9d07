// Package serve runs the translator and the proxy in one process, fed from
// files or from a cluster.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/sync/errgroup"

	"lintel.dev/lintel/pkg/internal/dataplane"
	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/internal/health"
	"lintel.dev/lintel/pkg/internal/profiling"
)

// Process is a proxy with its probes, for a Feed to configure.
type Process struct {
	Config *flags.Config
	Logger *zap.Logger
	Level  zap.AtomicLevel
	Proxy  *dataplane.Proxy
	Probes *health.Server
	// HealthAddress is where Probes are served.
	HealthAddress net.Addr
}

// A Feed keeps the proxy configured until ctx ends.
type Feed func(ctx context.Context, p *Process) error

// Run serves until stop ends. Probes then fail at once, traffic is served for
// the grace period, and open requests are finished.
func Run(stop context.Context, config *flags.Config, logs io.Writer, feed Feed) error {
	host := config.Process.HealthHost
	if address := config.Translate.Address; address.IsValid() {
		host = cmp.Or(host, address.String())
	}
	listener, err := listen(stop, host, config.Process.HealthPort)
	if err != nil {
		return fmt.Errorf("%w; choose another port with --healthz-port", err)
	}
	p := newProcess(config, logs)
	p.HealthAddress = listener.Addr()

	// The feed outlives the drain, which retries may need fresh endpoints for, and the probes outlive the feed.
	alive, exit := context.WithCancel(context.WithoutCancel(stop))
	defer exit()
	feeding, endFeed := context.WithCancel(alive)
	defer endFeed()
	group, serving := errgroup.WithContext(stop)
	group.Go(func() error { return health.Serve(alive, listener, p.Probes) })
	group.Go(func() error { return feed(feeding, p) })

	<-serving.Done()
	p.Probes.BeginShutdown()
	if stop.Err() != nil {
		p.Logger.Info("Stopping once open requests have finished; a second signal stops at once")
		err = p.Proxy.Run(serving)
		endFeed()
		time.Sleep(config.Process.Linger)
	} else {
		p.Proxy.Close()
	}
	exit()
	return errors.Join(err, group.Wait())
}

func newProcess(config *flags.Config, logs io.Writer) *Process {
	p := &Process{Config: config, Level: zap.NewAtomicLevel(), Probes: health.NewServer(config.Translate.HealthCheckPath)}
	if config.Process.Debug() {
		p.Level.SetLevel(zapcore.DebugLevel)
	}
	encoder := zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig())
	p.Logger = zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(logs)), p.Level))
	p.Proxy = dataplane.New(dataplane.Options{Logger: p.Logger, Address: config.Translate.Address, ShutdownGrace: config.Process.ShutdownGrace})
	p.Probes.Ready.Add("configuration", p.Proxy.Ready)
	p.Probes.AddGatherer(p.Proxy.Gatherer())
	return p
}

// profile serves the Go profiler until ctx ends.
func (p *Process) profile(ctx context.Context) {
	process := p.Config.Process
	listener, err := listen(ctx, process.ProfilerAddress.String(), process.ProfilerPort)
	if err == nil {
		err = health.Serve(ctx, listener, profiling.Handler())
	}
	// A second `lintel serve` on one machine finds the port taken, and that must not stop it.
	if err != nil {
		p.Logger.Warn("Running without the profiler; change --profiler-port, or give --profiling=false", zap.Error(err))
	}
}

func listen(ctx context.Context, host string, port uint16) (net.Listener, error) {
	return (&net.ListenConfig{}).Listen(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(int(port))))
}
