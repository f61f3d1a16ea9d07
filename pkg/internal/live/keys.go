package live

import (
	"strings"
	"sync"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/translate"
)

// QueueKey fits an object's kind into the work queue's key. An Ingress has the plain key that informers' handlers give it.
func QueueKey(key translate.Key) types.NamespacedName {
	if key.Kind == translate.Ingress {
		return types.NamespacedName{Namespace: key.Namespace, Name: key.Name}
	}
	return types.NamespacedName{Namespace: key.Namespace, Name: key.Kind + ":" + key.Name}
}

// ParseQueueKey is the inverse of QueueKey.
func ParseQueueKey(text string) translate.Key {
	key := translate.Key{Kind: translate.Ingress, Name: text}
	if namespace, name, found := strings.Cut(text, "/"); found {
		key.Namespace, key.Name = namespace, name
	}
	if kind, name, found := strings.Cut(key.Name, ":"); found {
		key.Kind, key.Name = kind, name
	}
	return key
}

// KeySet is safe for concurrent use.
type KeySet struct{ keys sync.Map }

// Add adds a key.
func (s *KeySet) Add(key translate.Key) { s.keys.Store(key, struct{}{}) }

// Remove removes a key.
func (s *KeySet) Remove(key translate.Key) { s.keys.Delete(key) }

// Drain removes every key, and calls f with it. A key that still waits in a
// long queue thus costs the following calls nothing.
func (s *KeySet) Drain(f func(translate.Key)) {
	for key := range s.keys.Range {
		s.keys.Delete(key)
		f(key.(translate.Key))
	}
}

// QueueLogger is for a work queue, which logs every pass at info.
func QueueLogger(logger *zap.SugaredLogger) *zap.SugaredLogger {
	enabled := func(level zapcore.Level) bool { return level >= max(zap.WarnLevel, logger.Level()) }
	return logger.WithOptions(zap.IncreaseLevel(zap.LevelEnablerFunc(enabled)))
}
