package dataplane

import "io"

// sharedState holds what filters keep across changes, by keys of their own.
type sharedState map[any]*sharedValue

type sharedValue struct {
	key, value any
	users      int
}

func (s sharedState) acquire(key any, create func() (any, error)) (*sharedValue, error) {
	if s[key] == nil {
		value, err := create()
		if err != nil {
			return nil, err
		}
		s[key] = &sharedValue{key: key, value: value}
	}
	s[key].users++
	return s[key], nil
}

func (s sharedState) release(shared *sharedValue) {
	if shared.users--; shared.users == 0 && s[shared.key] == shared {
		s.close(shared)
	}
}

func (s sharedState) closeAll() {
	for _, shared := range s {
		s.close(shared)
	}
}

func (s sharedState) close(shared *sharedValue) {
	delete(s, shared.key)
	if closer, ok := shared.value.(io.Closer); ok {
		_ = closer.Close()
	}
}
