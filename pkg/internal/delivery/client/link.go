package client

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/tally"
	"lintel.dev/lintel/pkg/internal/version"
)

const (
	// heartbeat is how often the readiness, the counts and the token file are looked at.
	heartbeat = time.Second
	// minUnreported is how many changes a link collects before it may give up and send an inventory.
	minUnreported = 1024
)

// link is one stream to one replica.
type link struct {
	pending chan struct{}

	// The client's lock guards the rest.
	announced wire.Announcement
	// unreported has the keys that changed since the last report. Nil calls for an inventory.
	unreported map[model.Key]struct{}
	// traffic has the counts that are not reported yet.
	traffic tally.ByHost
}

func (l *link) leads() bool { return l.announced.Replica.Synced && l.announced.Replica.Leader }

// touch notes changed keys. A replica that stalls costs at most as many records as an inventory has.
func (l *link) touch(keys []model.Key, held int) {
	defer signal(l.pending)
	if l.unreported == nil {
		return
	}
	for _, key := range keys {
		l.unreported[key] = struct{}{}
	}
	if len(l.unreported) > held+minUnreported {
		l.unreported = nil
	}
}

// stream runs one stream to its end, and returns why it ended. It calls opened when the replica has accepted it.
func (c *Client) stream(ctx context.Context, address string, opened func()) error {
	token, err := c.readToken()
	if err != nil {
		return err
	}
	authorities, err := c.readAuthorities()
	if err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(ctx)
	var reporter sync.WaitGroup
	defer reporter.Wait()
	defer end(nil)
	stream, err := wire.Dial(ctx, address, authorities, token)
	if err != nil {
		return err
	}

	l := &link{pending: make(chan struct{}, 1), traffic: tally.ByHost{}}
	c.join(l)
	defer c.leave(l)
	reporter.Go(func() {
		// After io.EOF, the reason is for Receive to tell.
		if err := c.report(ctx, stream, l, token); !errors.Is(err, io.EOF) {
			end(err)
		}
	})

	opened = sync.OnceFunc(opened)
	for {
		message, err := stream.Receive()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return err
		}
		if message.Announcement != nil {
			if err := wire.CheckEncoding(message.Announcement.Replica.Build.Encoding); err != nil {
				return err
			}
		}
		opened()
		c.hear(l, message)
	}
}

// report sends a report whenever it would say something new.
func (c *Client) report(ctx context.Context, stream wire.ProxyEnd, l *link, token string) error {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	var last wire.Report
	var traffic tally.ByHost
	for renewed := ""; ; {
		report := c.makeReport(l)
		report.Token, renewed = renewed, ""
		report.Traffic, traffic = traffic, nil
		if !reflect.DeepEqual(report, last) {
			if err := stream.Send(report); err != nil {
				return err
			}
			last = wire.Report{Status: report.Status, Want: report.Want}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-l.pending:
		case <-ticker.C:
			traffic = c.takeTraffic(l)
			// Without a new token, the replica ends the stream when the old one expires.
			if current, err := c.readToken(); err == nil && current != token {
				token, renewed = current, current
			}
		}
	}
}

func (c *Client) makeReport(l *link) wire.Report {
	c.mu.Lock()
	defer c.mu.Unlock()
	report := wire.Report{Status: c.status(), Inventory: l.unreported == nil}
	if l == c.source {
		report.Want = c.want
	}
	if report.Inventory {
		for key := range c.held.byKey {
			report.Holdings = append(report.Holdings, c.held.holding(key))
		}
	}
	for key := range l.unreported {
		report.Holdings = append(report.Holdings, c.held.holding(key))
	}
	l.unreported = map[model.Key]struct{}{}
	return report
}

func (c *Client) status() wire.Status {
	status := wire.Status{
		Build:      wire.Build{Version: version.String(), Encoding: model.Version},
		Configured: c.configured.Load(),
		Replicas:   c.replicas(),
	}
	status.Requests, status.ServerErrors = c.options.DataPlane.Counts()
	if !status.Configured {
		status.Unready = "no configuration yet"
	} else if err := c.options.DataPlane.Ready(); err != nil {
		status.Unready = clip(err.Error())
	}
	if c.source != nil {
		status.Source = c.source.announced.Replica.Name
	}
	return status
}

func (c *Client) replicas() []wire.Replica {
	var replicas []wire.Replica
	for l := range c.links {
		if l.announced != (wire.Announcement{}) {
			replicas = append(replicas, l.announced.Replica)
		}
	}
	slices.SortFunc(replicas, func(a, b wire.Replica) int { return strings.Compare(a.Name, b.Name) })
	return replicas
}

func (c *Client) readToken() (string, error) {
	token, err := os.ReadFile(c.options.TokenFile)
	return strings.TrimSpace(string(token)), err
}

func (c *Client) readAuthorities() (*x509.CertPool, error) {
	bundle, err := os.ReadFile(c.options.CAFile)
	if err != nil {
		return nil, err
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(bundle) {
		return nil, fmt.Errorf("%s holds no certificate", c.options.CAFile)
	}
	return authorities, nil
}
