package dataplane

import (
	"io"
	"sync"

	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/filter"
)

// sharedState holds what filters keep across changes, by keys of their own.
type sharedState struct {
	logger  *zap.Logger
	values  map[any]*sharedValue
	closing sync.WaitGroup
}

type sharedValue struct {
	key, value any
	users      int
}

func (s *sharedState) acquire(key any, create func() (any, error)) (*sharedValue, error) {
	if s.values[key] == nil {
		value, err := create()
		if err != nil {
			return nil, err
		}
		s.values[key] = &sharedValue{key: key, value: value}
	}
	s.values[key].users++
	return s.values[key], nil
}

func (s *sharedState) release(shared *sharedValue) {
	if shared.users--; shared.users == 0 && s.values[shared.key] == shared {
		s.close(shared)
	}
}

func (s *sharedState) closeAll() {
	for _, shared := range s.values {
		s.close(shared)
	}
	s.closing.Wait()
}

func (s *sharedState) close(shared *sharedValue) {
	delete(s.values, shared.key)
	switch value := shared.value.(type) {
	case filter.Drainer:
		s.closing.Go(func() { s.report(value.Drain()) })
	case io.Closer:
		s.report(value.Close())
	}
}

func (s *sharedState) report(err error) {
	if err != nil {
		s.logger.Warn("A filter's state did not close cleanly", zap.Error(err))
	}
}
