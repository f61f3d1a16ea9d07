package proxy

import (
	"io"
	"net/http"
	"os"
	"sync/atomic"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/profiling"
)

// process has the settings that follow config-logging and config-observability, by way of the stream.
type process struct {
	logger    *zap.Logger
	level     zap.AtomicLevel
	profiling atomic.Bool
}

// newProcess logs in the format that the controller has by default.
func newProcess(log io.Writer) *process {
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime, encoding.EncodeDuration = zapcore.ISO8601TimeEncoder, zapcore.StringDurationEncoder
	p := &process{level: zap.NewAtomicLevel()}
	core := zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.Lock(zapcore.AddSync(log)), p.level)
	p.logger = zap.New(core, zap.AddCaller()).Named("proxy")
	if pod := os.Getenv("POD_NAME"); pod != "" {
		p.logger = p.logger.With(zap.String("knative.dev/pod", pod))
	}
	return p
}

func (p *process) configure(runtime wire.Runtime) {
	p.profiling.Store(runtime.Profiling)
	profiling.SetContention(runtime.ContentionProfiling)

	level, err := zapcore.ParseLevel(runtime.LogLevel)
	if err != nil {
		p.logger.Warn("Keeping the log level", zap.Error(err))
		return
	}
	if old := p.level.Level(); level != old {
		// Said at the more talkative of the two levels, so that it shows in either direction.
		p.level.SetLevel(min(old, level))
		p.logger.Info("Changing the log level", zap.Stringer("from", old), zap.Stringer("to", level))
		p.level.SetLevel(level)
	}
}

func (p *process) profiler() http.Handler {
	handler := profiling.Handler()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !p.profiling.Load() {
			http.Error(w, "profiling is off; set runtime-profiling to enabled in config-observability", http.StatusNotFound)
			return
		}
		handler.ServeHTTP(w, r)
	})
}
