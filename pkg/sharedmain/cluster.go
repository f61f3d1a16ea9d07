package sharedmain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/wait"
	apiversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes"
	"knative.dev/pkg/leaderelection"
	"knative.dev/pkg/logging"
	observabilitymap "knative.dev/pkg/observability/configmap"
	"knative.dev/pkg/system"
	knativeversion "knative.dev/pkg/version"
)

const (
	minimumKubernetes = "1.30"
	attemptTimeout    = 10 * time.Second
)

// settings are the system's ConfigMaps as they were at start. One that did not exist is empty.
type settings struct{ logging, observability, election *corev1.ConfigMap }

// awaitCluster waits for the API server, checks its version, and reads the settings.
func awaitCluster(ctx context.Context, client kubernetes.Interface) (settings, error) {
	var (
		info  apiversion.Info
		found settings
	)
	err := retry(ctx, "the API server", func(ctx context.Context) error {
		// The discovery client's own method takes no context.
		body, err := client.Discovery().RESTClient().Get().AbsPath("/version").DoRaw(ctx)
		if err != nil {
			return err
		}
		return json.Unmarshal(body, &info)
	})
	if err != nil {
		return found, err
	}
	if err := checkVersion(info.GitVersion); err != nil {
		return found, err
	}

	err = retry(ctx, "the right to read ConfigMaps in namespace "+system.Namespace(), func(ctx context.Context) error {
		var errs [3]error
		found.logging, errs[0] = getOrEmpty(ctx, client, logging.ConfigMapName())
		found.observability, errs[1] = getOrEmpty(ctx, client, observabilitymap.Name())
		found.election, errs[2] = getOrEmpty(ctx, client, leaderelection.ConfigMapName())
		return errors.Join(errs[:]...)
	})
	return found, err
}

func checkVersion(server string) error {
	minimum, err := utilversion.ParseGeneric(cmp.Or(os.Getenv(knativeversion.KubernetesMinVersionKey), minimumKubernetes))
	if err != nil {
		return fmt.Errorf("%s: %w", knativeversion.KubernetesMinVersionKey, err)
	}
	actual, err := utilversion.ParseGeneric(server)
	if err != nil {
		return fmt.Errorf("reading the API server's version: %w", err)
	}
	if actual.LessThan(minimum) {
		return fmt.Errorf("the API server runs Kubernetes %s, and %s or later is needed; upgrade it, or set %s to try anyway",
			server, minimum, knativeversion.KubernetesMinVersionKey)
	}
	return nil
}

func getOrEmpty(ctx context.Context, client kubernetes.Interface, name string) (*corev1.ConfigMap, error) {
	found, err := client.CoreV1().ConfigMaps(system.Namespace()).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return emptyConfigMap(name), nil
	}
	return found, err
}

// retry calls attempt until it succeeds or ctx ends. It logs each reason for waiting once.
func retry(ctx context.Context, what string, attempt func(context.Context) error) error {
	delay := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.1, Steps: 10, Cap: 5 * time.Second}.DelayFunc()
	var logged string
	for {
		bounded, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := attempt(bounded)
		cancel()
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		if reason := err.Error(); reason != logged {
			logged = reason
			logging.FromContext(ctx).Infow("Waiting for "+what, "reason", reason)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(delay()):
		}
	}
}
