// Package serve runs the translator and the proxy in one process, fed from
// files or from a cluster.
package serve

import (
	"cmp"
	"context"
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
	Proxy  *dataplane.Proxy
	Probes *health.Server
	// HealthAddress is where Probes are served.
	HealthAddress net.Addr

	// cleanUp, if a feed sets it, runs once the proxy has drained.
	cleanUp func()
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
	logger := newLogger(logs, config.Process.Debug())
	p := &Process{
		Config: config, Logger: logger, HealthAddress: listener.Addr(),
		Proxy:  dataplane.New(dataplane.Options{Logger: logger, Address: config.Translate.Address}),
		Probes: health.NewServer(config.Translate.HealthCheckPath),
	}
	p.Probes.Ready.Add("configuration", p.Proxy.Ready)
	p.Probes.AddGatherer(p.Proxy.Gatherer())

	// The probes and the metrics outlive the drain, and the feed and the proxy outlive stop.
	group, alive := errgroup.WithContext(context.WithoutCancel(stop))
	alive, exit := context.WithCancel(alive)
	serving, drain := context.WithCancel(alive)
	defer drain()
	group.Go(func() error { return health.Serve(alive, listener, p.Probes) })
	group.Go(func() error { return feed(serving, p) })
	group.Go(func() error {
		defer exit()
		if err := p.Proxy.Run(serving); err != nil {
			return err
		}
		sleep(alive, config.Process.Linger)
		return nil
	})
	select {
	case <-alive.Done():
	case <-stop.Done():
		logger.Info("Stopping once open requests have finished; a second signal stops at once")
		p.Probes.BeginShutdown()
		sleep(alive, config.Process.ShutdownGrace)
		drain()
	}
	err = group.Wait()
	if p.cleanUp != nil {
		p.cleanUp()
	}
	return err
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

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}

func newLogger(out io.Writer, debug bool) *zap.Logger {
	level := zapcore.InfoLevel
	if debug {
		level = zapcore.DebugLevel
	}
	return zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig()), zapcore.Lock(zapcore.AddSync(out)), level))
}
