package stream

import (
	"context"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"knative.dev/pkg/logging"

	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/tally"
)

const (
	// lookEvery is also the least time between two writes, unless the heartbeat is faster.
	lookEvery    = 2 * time.Second
	writeTimeout = 10 * time.Second
)

// publisher writes the overview. It samples on a timer: counts change with every request, and etcd must not.
type publisher struct {
	configMaps coreclient.ConfigMapInterface
	overview   func() *overview.Overview
	// heartbeat is how often it writes when only counts have changed.
	heartbeat time.Duration
	// restore is given the last leader's counts.
	restore func([]tally.Total)

	published *overview.Overview
	written   time.Time
}

func (p *publisher) run(ctx context.Context, leading func() bool) {
	ticker := time.NewTicker(min(lookEvery, p.heartbeat))
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if !leading() {
			p.published = nil
			continue
		}
		err := p.publish(ctx, time.Now())
		if err != nil && !failing && ctx.Err() == nil {
			logging.FromContext(ctx).Warnw("Cannot publish the status; trying again", zap.Error(err))
		}
		failing = err != nil
	}
}

// publish writes if something other than counts has changed, or if the heartbeat is due within the jitter of a tick.
func (p *publisher) publish(ctx context.Context, now time.Time) error {
	current := p.overview()
	if current == nil || p.published != nil && current.Resembles(p.published) && now.Sub(p.written) < p.heartbeat*9/10 {
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	configMap, err := p.configMaps.Get(ctx, overview.ConfigMapName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if last, err := overview.Parse(configMap.Data); err == nil && p.published == nil {
		p.restore(last.Traffic.Hosts)
		current = p.overview()
	}
	current.Updated = now.UTC().Truncate(time.Millisecond)
	if configMap.Data, err = current.Encode(); err != nil {
		return err
	}
	if _, err := p.configMaps.Update(ctx, configMap, metav1.UpdateOptions{}); err != nil {
		return err
	}
	p.published, p.written = current, now
	return nil
}
