// Package client is the proxy's side of the delivery stream. It keeps a stream
// to every controller replica, feeds the data plane from one of them, and keeps
// what it was given on disk.
package client

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/delivery/store"
	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/tally"
)

// releaseAfter leaves time to report and save a snapshot.
const releaseAfter = 500 * time.Millisecond

// DataPlane is what serves the configuration.
type DataPlane interface {
	model.Receiver
	// Rejections returns all that stand now. A delta can cause or end the rejection of a resource that it does not hold.
	Rejections() []model.Rejection
	// Ready returns why the proxy should get no traffic, or nil.
	Ready() error
	// Counts returns the requests so far, and how many of them got a 5xx status.
	Counts() (requests, serverErrors uint64)
	// Traffic has the counts by host, which the client drains.
	Traffic() *tally.Table
	SetZone(string)
}

// Options configure a Client. All are required.
type Options struct {
	// Controllers are host:port pairs. Each address of each host is a replica.
	Controllers []string
	// CAFile and TokenFile are read again as they change.
	CAFile, TokenFile string
	Store             *store.Store
	DataPlane         DataPlane
	// SetRuntime is given the process settings that the source announces.
	SetRuntime func(wire.Runtime)
	Logger     *zap.SugaredLogger
}

// Client is safe for concurrent use.
type Client struct {
	options Options
	metrics *metrics
	unsaved chan struct{}
	// These have no lock, so that a probe never waits for a long Apply.
	configured           atomic.Bool
	diskFault, lastFault atomic.Pointer[error]

	// mu makes a change of source, the application of an update and the making of
	// a report exclude each other. A replica is thus asked for an update only
	// together with an exact account of what the update will be applied to.
	mu     sync.Mutex
	held   holdings
	links  map[*link]struct{}
	source *link
	// want is the ID of the update that is asked of the source.
	want uint64
}

// New returns a client that has no configuration yet.
func New(options Options) *Client {
	return &Client{
		options: options,
		metrics: newMetrics(),
		unsaved: make(chan struct{}, 1),
		held:    newHoldings(),
		links:   map[*link]struct{}{},
	}
}

// Run serves the saved configuration if there is one, and then follows the controllers until ctx ends.
// It saves the last changes before it returns.
func (c *Client) Run(ctx context.Context) {
	c.restore()
	var saver sync.WaitGroup
	saving, stopSaving := context.WithCancel(context.WithoutCancel(ctx))
	saver.Go(func() { c.keepSaved(saving) })
	c.discover(ctx)
	stopSaving()
	saver.Wait()
}

// Ready returns nil once the proxy has a whole configuration. The loss of every controller does not change that.
func (c *Client) Ready() error {
	if c.configured.Load() {
		return nil
	}
	err := errors.New("no controller has sent a configuration yet")
	for _, fault := range []*error{c.diskFault.Load(), c.lastFault.Load()} {
		if fault != nil {
			err = fmt.Errorf("%w; %w", err, *fault)
		}
	}
	return err
}

func (c *Client) restore() {
	entries, err := c.options.Store.Load()
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		c.diskFault.Store(&err)
		c.options.Logger.Errorw("Cannot serve the saved configuration; unready until a controller sends one", "error", err)
	default:
		c.mu.Lock()
		defer c.mu.Unlock()
		c.apply(model.Delta{Snapshot: true, Put: entries}, "disk")
		c.options.Logger.Infow("Serving the saved configuration", "file", c.options.Store.Path(), "resources", len(entries))
	}
}

// apply needs the lock.
func (c *Client) apply(delta model.Delta, kind string) {
	start := time.Now()
	c.options.DataPlane.Apply(delta)
	changed := c.held.apply(delta, c.options.DataPlane.Rejections())
	c.metrics.applied(kind, time.Since(start), &c.held)
	if delta.Snapshot {
		c.configured.Store(true)
		// Reading and compiling a snapshot takes several times the memory that serving it does.
		time.AfterFunc(releaseAfter, debug.FreeOSMemory)
	}

	for link := range c.links {
		link.touch(changed, len(c.held.byKey))
	}
}

// hear acts on a replica's message.
func (c *Client) hear(from *link, message wire.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if message.Announcement != nil {
		c.hearAnnouncement(from, *message.Announcement)
	}
	if len(message.Counted) > 0 {
		c.options.DataPlane.Traffic().Remember(message.Counted)
	}
	// A former source may answer after the request was withdrawn.
	if update := message.Update; update != nil && from == c.source && update.ID == c.want {
		delta, kind := update.Delta, "delta"
		level := zap.DebugLevel
		if delta.Snapshot {
			kind, level = "snapshot", zap.InfoLevel
		}
		c.want++
		c.apply(delta, kind)
		signal(c.unsaved)
		c.options.Logger.Logw(level, "Applied a "+kind,
			"controller", from.announced.Replica.Name, "put", len(delta.Put), "delete", len(delta.Delete))
	}
}

func (c *Client) hearAnnouncement(from *link, announcement wire.Announcement) {
	promoted := !from.leads()
	from.announced = announcement
	// A former leader may not know it yet, so the latest claim counts.
	if promoted && from.leads() {
		c.chooseSource(from)
	} else {
		c.chooseSource(c.source)
	}
}

func (c *Client) join(l *link) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.links[l] = struct{}{}
}

func (c *Client) leave(l *link) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.links, l)
	if l == c.source {
		c.source = nil
	}
	c.chooseSource(c.source)
}

// chooseSource takes the candidate, which may be nil, unless there is a better replica.
//
// The leader is best. It renews a Lease, and so cannot have been cut off from the API server for long;
// and it writes status, by comparing its own hashes with ours. Any other that is synced will do.
func (c *Client) chooseSource(candidate *link) {
	for l := range c.links {
		if l.announced.Replica.Synced && (candidate == nil || l.leads() && !candidate.leads()) {
			candidate = l
		}
		signal(l.pending)
	}
	c.metrics.connected(len(c.replicas()), candidate != nil)
	if candidate == nil {
		return
	}
	if candidate != c.source {
		c.source = candidate
		c.want++
		c.options.Logger.Infow("Taking the configuration from a controller", "controller", candidate.announced.Replica.Name)
	}
	c.options.SetRuntime(candidate.announced.Runtime)
	// A node stays in its zone, so a replica that could not look it up takes nothing away.
	if zone := candidate.announced.Zone; zone != "" {
		c.options.DataPlane.SetZone(zone)
	}
}

// signal wakes the reader of a channel of size one, without waiting for it.
func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
