package report

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"knative.dev/pkg/logging"

	fleet "lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	typedfleet "lintel.dev/lintel/pkg/client/fleet/clientset/versioned/typed/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/overview"
)

const (
	// trustFor is how many periods pass before the Site is read again. A hub that was restored may have an older report.
	trustFor = 20
	jitter   = 0.25
	timeout  = 30 * time.Second
)

// Reporter keeps the report in a Site's status.
type Reporter struct {
	Sites    typedfleet.SiteInterface
	Name     string
	Period   time.Duration
	Describe func(context.Context) (Cluster, error)
	// Overview returns nil if the site's controller has published none.
	Overview func() *overview.Overview

	// held is what the hub is believed to have, for trusted more periods.
	held    *fleet.SiteReport
	trusted int
}

// Run reports at once and then every period, until ctx ends.
func (r *Reporter) Run(ctx context.Context) {
	failing := false
	wait.JitterUntilWithContext(ctx, func(ctx context.Context) {
		err := r.report(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			logging.FromContext(ctx).Warnw("Cannot send the site's report; trying again", zap.Error(err))
		}
		failing = err != nil
	}, r.Period, jitter, true)
}

func (r *Reporter) report(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cluster, err := r.Describe(ctx)
	if err != nil {
		return fmt.Errorf("reading the site: %w", err)
	}
	if r.trusted <= 0 {
		site, err := r.Sites.Get(ctx, r.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		r.held, r.trusted = site.Status.Report, trustFor
	}
	r.trusted--
	current := Make(cluster, r.Overview(), time.Now())
	if equality.Semantic.DeepEqual(current, r.held) {
		return nil
	}
	encoded, err := json.Marshal(current)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `[{"op":"add","path":"/status/report","value":%s}]`, encoded)
	if _, err := r.Sites.Patch(ctx, r.Name, types.JSONPatchType, patch, metav1.PatchOptions{}, "status"); err != nil {
		r.trusted = 0 // It may have been written all the same.
		return err
	}
	r.held = current
	return nil
}
