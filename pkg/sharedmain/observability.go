package sharedmain

import (
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	"knative.dev/pkg/configmap"

	"lintel.dev/lintel/pkg/internal/telemetry"
)

// Observability is the content of config-observability.
type Observability = telemetry.Config

// ParseObservability reads config-observability, and reports every section that is wrong.
func ParseObservability(configMap *corev1.ConfigMap) (*Observability, error) {
	return telemetry.Parse(configMap.Data)
}

func observabilityObserver(logger *zap.SugaredLogger, exporter *telemetry.Exporter) configmap.Observer {
	return func(configMap *corev1.ConfigMap) {
		config, err := ParseObservability(configMap)
		if err != nil {
			logger.Errorw("Keeping the last good "+configMap.Name, zap.Error(err))
			return
		}
		if len(config.Unused) > 0 {
			logger.Warnw("Keys of "+configMap.Name+" have no effect", "keys", config.Unused)
		}
		exporter.Configure(config)
	}
}
