package sharedmain

import (
	"context"
	"fmt"
	"maps"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	clientelection "k8s.io/client-go/tools/leaderelection"
	"knative.dev/pkg/leaderelection"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/system"
)

// These are Kubernetes' own defaults. With knative.dev/pkg's, a crash leaves no leader for over a minute.
const (
	defaultLeaseDuration = 15 * time.Second
	defaultRetryPeriod   = 2 * time.Second
)

// Election configures leader election. Each controller has its own Leases in the system namespace,
// named PROGRAM[.GROUP].QUEUE.00-of-01.
type Election struct {
	// Disabled takes no Lease: every replica leads every key.
	Disabled bool
	// Group keeps apart the Leases of several installations in one namespace.
	Group string
	// LeaseDuration counts when config-leader-election gives none.
	LeaseDuration time.Duration
}

// ParseElection reads config-leader-election, and refuses durations with which no leader could keep its Lease.
func ParseElection(configMap *corev1.ConfigMap) (*leaderelection.Config, error) {
	return parseElection(configMap.Data, defaultLeaseDuration)
}

func parseElection(data map[string]string, leaseDuration time.Duration) (*leaderelection.Config, error) {
	// The library cannot say which keys were absent, but its older spellings yield to the current ones.
	withDefaults := map[string]string{"leaseDuration": leaseDuration.String(), "renewDeadline": "0", "retryPeriod": "0"}
	maps.Copy(withDefaults, data)
	config, err := leaderelection.NewConfigFromMap(withDefaults)
	if err != nil {
		return nil, err
	}
	if config.RenewDeadline == 0 {
		config.RenewDeadline = config.LeaseDuration * 2 / 3
	}
	if config.RetryPeriod == 0 {
		config.RetryPeriod = min(defaultRetryPeriod, config.RenewDeadline/4)
	}

	switch {
	case config.LeaseDuration < time.Second:
		return nil, fmt.Errorf("lease-duration: %v is too short; a Lease counts whole seconds", config.LeaseDuration)
	case config.RenewDeadline >= config.LeaseDuration:
		return nil, fmt.Errorf("renew-deadline: %v must be less than lease-duration, %v", config.RenewDeadline, config.LeaseDuration)
	case config.RetryPeriod <= 0 || float64(config.RetryPeriod)*clientelection.JitterFactor >= float64(config.RenewDeadline):
		return nil, fmt.Errorf("retry-period: %v must be positive, and %v times it less than renew-deadline, %v",
			config.RetryPeriod, clientelection.JitterFactor, config.RenewDeadline)
	}
	return config, nil
}

// install returns a context under which controllers elect their leaders, and release their Leases when it ends.
func (e Election) install(ctx context.Context, client kubernetes.Interface, program string, configMap *corev1.ConfigMap) (context.Context, error) {
	if e.Disabled {
		return ctx, nil
	}
	config, err := parseElection(configMap.Data, e.LeaseDuration)
	if err != nil {
		logging.FromContext(ctx).Errorw("Using the defaults in place of "+configMap.Name, zap.Error(err))
		if config, err = parseElection(nil, e.LeaseDuration); err != nil {
			return nil, fmt.Errorf("electing a leader: %w", err)
		}
	}
	if _, err := client.CoreV1().Namespaces().Get(ctx, system.Namespace(), metav1.GetOptions{}); apierrors.IsNotFound(err) {
		logging.FromContext(ctx).Warnf("No leader can be elected until namespace %s exists; create it, or set %s", system.Namespace(), system.NamespaceEnvKey)
	}
	if e.Group != "" {
		program += "." + e.Group
	}
	return leaderelection.WithStandardLeaderElectorBuilder(ctx, client, config.GetComponentConfig(program)), nil
}
