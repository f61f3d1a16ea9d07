package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"go.opencensus.io/metric/metricproducer"
	"go.uber.org/zap"
	"golang.org/x/time/rate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"lintel.dev/lintel/pkg/internal/delivery/identity"
	"lintel.dev/lintel/pkg/internal/delivery/wire"
)

// refusalLogInterval keeps strangers from filling the log. Every refusal is counted all the same.
const refusalLogInterval = time.Second

// Options are what streams need from the cluster.
type Options struct {
	Certificate func() (*tls.Certificate, error)
	Keys        *identity.Keys
	// Account is that of the Ingress proxies. Those of Gateways follow from the model.
	Account identity.Account
	// Zone returns the zone of a node, or "".
	Zone   func(ctx context.Context, node string) string
	Logger *zap.SugaredLogger
}

// acceptor runs the streams of one listener.
type acceptor struct {
	Options
	server     *Server
	refusalLog rate.Sometimes
	// pumps may outlast their handler by a moment: only its return unblocks them.
	pumps sync.WaitGroup
}

// Serve accepts streams until ctx ends, and then closes them and the listener.
func (s *Server) Serve(ctx context.Context, listener net.Listener, options Options) error {
	gauges, err := s.registerMetrics()
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	metricproducer.GlobalManager().AddProducer(gauges)
	defer metricproducer.GlobalManager().DeleteProducer(gauges)

	a := &acceptor{Options: options, server: s, refusalLog: rate.Sometimes{Interval: refusalLogInterval}}
	defer a.pumps.Wait()
	streams := wire.NewServer(options.Certificate, a.handle)
	defer streams.Stop()
	defer context.AfterFunc(ctx, streams.Stop)()
	if err := streams.Serve(listener); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

func (a *acceptor) handle(stream wire.ControllerEnd) error {
	ctx := stream.Context()
	proxy, err := a.verify(ctx, stream.Token())
	if err != nil {
		return err
	}
	release, admitted := a.server.admit(proxy.Group)
	if !admitted {
		return a.refuse(ctx, "limit", codes.ResourceExhausted, fmt.Errorf("the Gateway %s has %d streams already", proxy.Group, maxGatewayStreams))
	}
	defer release()
	session := &session{name: cmp.Or(proxy.Pod, addressOf(ctx)), proxy: proxy, opened: time.Now(), pending: make(chan struct{}, 1)}
	defer a.server.forget(session)
	logger := a.Logger.With("proxy", session.name)
	logger.Info("A proxy connected")

	expiry := time.NewTimer(time.Until(proxy.Expiry))
	defer expiry.Stop()
	ended := make(chan error, 2)
	a.pumps.Go(func() { ended <- a.receive(stream, session, expiry, logger) })
	a.pumps.Go(func() { ended <- a.send(stream, session, logger) })
	if proxy.Node != "" {
		// Apart from the stream, which must not wait for the API server.
		a.pumps.Go(func() {
			zone := a.Zone(ctx, proxy.Node)
			a.server.update(func() { session.zone = zone })
		})
	}
	select {
	case err = <-ended:
	case <-expiry.C:
		recordRefusal(string(identity.Expired))
		err = status.Error(codes.Unauthenticated, "the token expired and was not renewed")
	}
	logger.Infow("A proxy disconnected", "reason", status.Convert(err).Message())
	return err
}

func (a *acceptor) verify(ctx context.Context, token string) (identity.Proxy, error) {
	verifier := identity.Verifier{Keys: a.Keys, GroupOf: a.groupOf}
	proxy, err := verifier.Verify(ctx, token)
	if refusal, refused := errors.AsType[*identity.RefusalError](err); refused {
		return proxy, a.refuse(ctx, string(refusal.Reason), codes.Unauthenticated, err)
	} else if err != nil {
		return proxy, status.Error(codes.Unavailable, err.Error())
	}
	return proxy, nil
}

func (a *acceptor) groupOf(account identity.Account) (string, error) {
	if account == a.Account {
		return "", nil
	}
	return a.server.gatewayOf(account)
}

func (a *acceptor) refuse(ctx context.Context, reason string, code codes.Code, cause error) error {
	recordRefusal(reason)
	a.refusalLog.Do(func() { a.Logger.Warnw("Refused a stream", "peer", addressOf(ctx), zap.Error(cause)) })
	return status.Error(code, cause.Error())
}

func (a *acceptor) receive(stream wire.ControllerEnd, session *session, expiry *time.Timer, logger *zap.SugaredLogger) error {
	ctx := stream.Context()
	for {
		budget := a.server.budget(session)
		report, err := stream.Receive(budget)
		if errors.Is(err, wire.ErrTooLarge) {
			return a.refuse(ctx, "limit", codes.ResourceExhausted, err)
		} else if err != nil {
			return err
		}
		if err := wire.CheckEncoding(report.Status.Build.Encoding); err != nil {
			return a.refuse(ctx, "version", codes.FailedPrecondition, err)
		}
		if report.Token != "" {
			if err := a.renew(ctx, session, report.Token, expiry); err != nil {
				return err
			}
		}
		rejections, err := a.server.hear(session, report)
		if err != nil {
			return err
		}
		if a.server.surplus(session) > budget {
			return a.refuse(ctx, "limit", codes.ResourceExhausted, wire.ErrTooLarge)
		}
		for _, rejection := range rejections {
			logger.Warnw("A proxy rejected a resource", "resource", rejection.Key.String(), "reason", rejection.Reason)
		}
	}
}

func (a *acceptor) renew(ctx context.Context, session *session, token string, expiry *time.Timer) error {
	renewed, err := a.verify(ctx, token)
	if err != nil {
		return err
	}
	if renewed.Group != session.proxy.Group || renewed.Pod != session.proxy.Pod {
		return a.refuse(ctx, string(identity.WrongAccount), codes.Unauthenticated, errors.New("the renewed token is another proxy's"))
	}
	expiry.Reset(time.Until(renewed.Expiry))
	return nil
}

func (a *acceptor) send(stream wire.ControllerEnd, session *session, logger *zap.SugaredLogger) error {
	for {
		select {
		case <-stream.Context().Done():
			return stream.Context().Err()
		case <-session.pending:
		}
		announcement, update := a.server.next(session)
		if announcement != nil {
			if err := stream.Announce(*announcement); err != nil {
				return err
			}
		}
		if names := a.server.namesToCount(session); len(names) > 0 {
			if err := stream.SendCounted(names); err != nil {
				return err
			}
		}
		if update != nil {
			delta := update.Delta
			logger.Debugw("Sending an update", "snapshot", delta.Snapshot, "put", len(delta.Put), "delete", len(delta.Delete))
			recordUpdate(delta)
			if err := stream.Send(*update); err != nil {
				return err
			}
		}
	}
}

func addressOf(ctx context.Context) string {
	remote, _ := peer.FromContext(ctx)
	return remote.Addr.String()
}
