package stream

import (
	"context"
	"encoding/json"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"knative.dev/pkg/logging"

	"lintel.dev/lintel/pkg/internal/overview"
)

const (
	// lookEvery is also the least time between two writes.
	lookEvery    = 2 * time.Second
	writeTimeout = 10 * time.Second
)

// publisher writes the overview. It samples on a timer: counts change with every request, and etcd must not.
type publisher struct {
	configMaps coreclient.ConfigMapInterface
	overview   func() *overview.Overview

	published *overview.Overview
}

func (p *publisher) run(ctx context.Context, leading func() bool) {
	ticker := time.NewTicker(lookEvery)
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

// publish writes if something other than counts has changed, or if the heartbeat is due.
func (p *publisher) publish(ctx context.Context, now time.Time) error {
	current := p.overview()
	if current == nil || p.published != nil && current.Resembles(p.published) && now.Sub(p.published.Updated) < overview.Heartbeat {
		return nil
	}
	current.Updated = now.UTC().Truncate(time.Second)
	encoded, err := json.Marshal(current)
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	configMap, err := p.configMaps.Get(ctx, overview.ConfigMapName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	configMap.Data = map[string]string{overview.Key: string(encoded)}
	if _, err := p.configMaps.Update(ctx, configMap, metav1.UpdateOptions{}); err != nil {
		return err
	}
	p.published = current
	return nil
}
