package sharedmain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/zapr"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/logging/logkey"
	"knative.dev/pkg/system"
)

const (
	zapConfigKey = "zap-logger-config"
	levelPrefix  = "loglevel."
)

// Logging is the content of config-logging.
type Logging struct {
	zap    zap.Config
	levels map[string]zapcore.Level
}

// ParseLogging reads config-logging, and reports every key that is wrong.
func ParseLogging(configMap *corev1.ConfigMap) (*Logging, error) {
	parsed := &Logging{zap: defaultZapConfig(), levels: map[string]zapcore.Level{}}
	var errs []error
	if text := configMap.Data[zapConfigKey]; strings.TrimSpace(text) != "" {
		if err := json.Unmarshal([]byte(text), &parsed.zap); err != nil {
			errs = append(errs, fmt.Errorf("%s: not zap's configuration in JSON: %w", zapConfigKey, err))
		} else if encoding := parsed.zap.Encoding; encoding != "json" && encoding != "console" {
			errs = append(errs, fmt.Errorf("%s: unknown encoding %q; use json or console", zapConfigKey, encoding))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(configMap.Data)) {
		component, isLevel := strings.CutPrefix(key, levelPrefix)
		if !isLevel || configMap.Data[key] == "" {
			continue
		}
		level, err := zapcore.ParseLevel(configMap.Data[key])
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: unknown level %q; use debug, info, warn or error", key, configMap.Data[key]))
		}
		parsed.levels[component] = level
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return parsed, nil
}

// Level returns a component's own level, or else the one in zap-logger-config, or else info.
func (l *Logging) Level(component string) zapcore.Level {
	return l.levelOr(component, zapcore.InfoLevel)
}

func (l *Logging) levelOr(component string, unset zapcore.Level) zapcore.Level {
	if level, ok := l.levels[component]; ok {
		return level
	}
	if l.zap.Level != (zap.AtomicLevel{}) {
		return l.zap.Level.Level()
	}
	return unset
}

// defaultZapConfig has no level, so that levelOr can tell whether the operator gave one.
func defaultZapConfig() zap.Config {
	config := zap.NewProductionConfig()
	config.Level = zap.AtomicLevel{}
	config.DisableStacktrace = true
	// Sampling goes by message, and would drop the lines about all but the first hundred objects.
	config.Sampling = nil
	config.EncoderConfig.EncodeTime = zapcore.ISO8601TimeEncoder
	config.EncoderConfig.EncodeDuration = zapcore.StringDurationEncoder
	return config
}

// processLog is the logger of a process and the level that it follows.
type processLog struct {
	component    string
	defaultLevel zapcore.Level
	level        zap.AtomicLevel
	logger       *zap.SugaredLogger
}

// newProcessLog returns a log with the defaults, for use until the API server has answered.
func newProcessLog(component string, debug bool) (*processLog, error) {
	l := &processLog{component: component}
	if debug {
		l.defaultLevel = zapcore.DebugLevel
	}
	l.level = zap.NewAtomicLevelAt(l.defaultLevel)
	return l, l.build(defaultZapConfig())
}

func (l *processLog) build(config zap.Config) error {
	config.Level = l.level
	logger, err := config.Build()
	if err != nil {
		return fmt.Errorf("%s: %w", zapConfigKey, err)
	}
	l.logger = logger.Named(l.component).Sugar()
	if pod := system.PodName(); pod != "" {
		l.logger = l.logger.With(logkey.Pod, pod)
	}
	return nil
}

// configure applies the whole of config-logging, before the logger is shared.
// A bad edit must not keep a restarted pod from starting, so it leaves the defaults.
func (l *processLog) configure(configMap *corev1.ConfigMap) {
	parsed, err := ParseLogging(configMap)
	if err == nil {
		l.level.SetLevel(parsed.levelOr(l.component, l.defaultLevel))
		err = l.build(parsed.zap)
	}
	if err != nil {
		l.logger.Errorw("Using the defaults in place of "+configMap.Name, zap.Error(err))
	}
}

// observe applies the level of a changed config-logging.
func (l *processLog) observe(configMap *corev1.ConfigMap) {
	parsed, err := ParseLogging(configMap)
	if err != nil {
		l.logger.Errorw("Keeping the last good "+configMap.Name, zap.Error(err))
		return
	}
	from, to := l.level.Level(), parsed.levelOr(l.component, l.defaultLevel)
	if from == to {
		return
	}
	// The change is logged under the more talkative of the two levels.
	l.level.SetLevel(min(from, to))
	l.logger.Infow("Changed the log level", "from", from, "to", to)
	l.level.SetLevel(to)
}

// klogOnce is needed because klog's logger is global and may not change while in use.
var klogOnce sync.Once

// install makes this the log of ctx, and of client-go.
func (l *processLog) install(ctx context.Context) context.Context {
	klogOnce.Do(func() { klog.SetLogger(zapr.NewLogger(l.logger.Desugar())) })
	return logging.WithLogger(ctx, l.logger)
}
