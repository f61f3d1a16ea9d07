// Package proxy is the entry point of the proxy that a controller feeds.
// It imports no Kubernetes client: all that it knows of the cluster comes over its stream.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"lintel.dev/lintel/pkg/internal/dataplane"
	"lintel.dev/lintel/pkg/internal/delivery/client"
	"lintel.dev/lintel/pkg/internal/delivery/store"
	"lintel.dev/lintel/pkg/internal/diagnostics"
	"lintel.dev/lintel/pkg/internal/health"
	"lintel.dev/lintel/pkg/internal/version"
)

// Main serves until SIGTERM or SIGINT, and then drains. A second signal ends the process at once.
func Main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop)
	o, err := parseOptions(os.Args[1:])
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return
	case err == nil && o.version:
		fmt.Println("proxy", version.String())
	case err == nil:
		err = run(ctx, o, newProcess(os.Stderr))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "proxy:", err)
		os.Exit(1)
	}
}

// run returns when ctx has ended and the proxy has drained, or when one of its own ports fails.
func run(ctx context.Context, o *options, process *process) error {
	logger := process.logger.Sugar()
	logger.Infow("Starting", "version", version.String(), "controllers", o.controllers)
	saved, err := store.Open(o.stateDir)
	if err != nil {
		return fmt.Errorf("--state-dir: %w", err)
	}
	plane := dataplane.New(dataplane.Options{Logger: process.logger, Address: o.address, ShutdownGrace: seconds(o.grace), Sidecar: o.sidecar()})
	stream := client.New(client.Options{
		Controllers: o.controllers, CAFile: o.caFile, TokenFile: o.tokenFile,
		Store: saved, DataPlane: countedPlane{plane}, SetRuntime: process.configure, Logger: logger,
	})

	probes := health.NewServer("")
	probes.Ready.Add("configuration", stream.Ready)
	probes.Ready.Add("listeners", plane.Ready)
	probes.AddGatherer(stream.Gatherer())
	probes.AddGatherer(plane.Gatherer())
	debug := diagnostics.Handler(stream)
	debug.Handle("/debug/pprof/", process.profiler())

	// Probes, metrics and changes of endpoints all outlast the signal: the drain needs them.
	alive, exit := context.WithCancel(context.WithoutCancel(ctx))
	defer exit()
	group, alive := errgroup.WithContext(alive)
	serve := func(listen func() (net.Listener, error), handler http.Handler) {
		group.Go(func() error {
			listener, err := listen()
			if err != nil {
				return err
			}
			return health.Serve(alive, listener, handler)
		})
	}
	serve(o.listenForProbes, probes)
	if o.diagnostics != 0 {
		serve(o.diagnostics.Listen, debug)
	}
	group.Go(func() error {
		stream.Run(alive)
		return nil
	})
	group.Go(func() error {
		defer exit()
		select {
		case <-alive.Done():
			plane.Close()
			return nil
		case <-ctx.Done():
		}
		probes.BeginShutdown()
		logger.Infow("Shutting down", "grace", seconds(o.grace))
		err := plane.Run(ctx)
		logger.Info("Drained")
		time.Sleep(seconds(o.linger))
		return err
	})
	return group.Wait()
}

func (o *options) listenForProbes() (net.Listener, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(o.healthHost, strconv.Itoa(int(o.healthPort))))
	if err != nil {
		return nil, fmt.Errorf("--healthz-port: %w", err)
	}
	return listener, nil
}

func seconds(count uint32) time.Duration { return time.Duration(count) * time.Second }

// countedPlane gives the data plane's counts the form that the stream has for them.
type countedPlane struct{ *dataplane.Proxy }

func (p countedPlane) Counts() (requests, serverErrors uint64) {
	counts := p.Proxy.Counts()
	return uint64(counts.Requests), uint64(counts.ServerErrors)
}
