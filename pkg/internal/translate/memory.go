package translate

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
)

// Memory is the Source that files, informers and tests feed. It builds each
// index when first asked for it. It is safe for concurrent use.
type Memory struct {
	fetched []string

	mu       sync.Mutex
	objects  map[Key]Object
	failures map[Key]error
	indexes  map[*Index]postings
}

var _ Source = (*Memory)(nil)

// NewMemory returns an empty source. Objects of the fetched kinds are loaded
// only on demand: each is pending until Put, Delete or Fail settles it.
func NewMemory(fetched ...string) *Memory {
	return &Memory{
		fetched:  fetched,
		objects:  map[Key]Object{},
		failures: map[Key]error{},
		indexes:  map[*Index]postings{},
	}
}

// Put stores an object, and reports whether the engine must hear of it. It
// passes over kinds that translation does not read, and changes of status.
func (m *Memory) Put(object Object) (key Key, changed bool) {
	key, known := KeyOf(object)
	if !known {
		return key, false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	old := m.remove(key)
	m.objects[key] = object
	for index, postings := range m.indexes {
		if index.Kind == key.Kind {
			postings.add(key, index.Terms(object))
		}
	}
	return key, old == nil || !translatesAlike(old, object)
}

// Delete records that an object does not exist.
func (m *Memory) Delete(key Key) {
	if slices.Contains(m.fetched, key.Kind) {
		m.Fail(key, ErrNotFound)
	} else {
		m.Forget(key)
	}
}

// Fail records why an object cannot be read. The reason appears in findings.
func (m *Memory) Fail(key Key, reason error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remove(key)
	m.failures[key] = reason
}

// Forget drops all that is known of an object. One of a fetched kind is pending again.
func (m *Memory) Forget(key Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remove(key)
}

func (m *Memory) remove(key Key) Object {
	delete(m.failures, key)
	old, found := m.objects[key]
	if !found {
		return nil
	}
	delete(m.objects, key)
	for index, postings := range m.indexes {
		if index.Kind == key.Kind {
			postings.remove(key, index.Terms(old))
		}
	}
	return old
}

// Get implements Source.
func (m *Memory) Get(key Key) (Object, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if object, found := m.objects[key]; found {
		return object, nil
	}
	if reason, failed := m.failures[key]; failed {
		return nil, reason
	}
	if slices.Contains(m.fetched, key.Kind) {
		return nil, ErrPending
	}
	return nil, ErrNotFound
}

// Keys implements Source.
func (m *Memory) Keys(kind string) []Key {
	m.mu.Lock()
	defer m.mu.Unlock()
	var keys []Key
	for key := range m.objects {
		if key.Kind == kind {
			keys = append(keys, key)
		}
	}
	return keys
}

// Lookup implements Source.
func (m *Memory) Lookup(index *Index, term Term) []Key {
	m.mu.Lock()
	defer m.mu.Unlock()
	built, found := m.indexes[index]
	if !found {
		built = postings{}
		for key, object := range m.objects {
			if key.Kind == index.Kind {
				built.add(key, index.Terms(object))
			}
		}
		m.indexes[index] = built
	}
	return slices.Clone(built[term])
}

// postings holds, for each term, the sorted keys filed under it.
type postings map[Term][]Key

func (p postings) add(key Key, terms []Term) {
	for _, term := range terms {
		if i, found := slices.BinarySearchFunc(p[term], key, Key.Compare); !found {
			p[term] = slices.Insert(p[term], i, key)
		}
	}
}

func (p postings) remove(key Key, terms []Term) {
	for _, term := range terms {
		if i, found := slices.BinarySearchFunc(p[term], key, Key.Compare); found {
			p[term] = slices.Delete(p[term], i, i+1)
		}
		if len(p[term]) == 0 {
			delete(p, term)
		}
	}
}

// translatesAlike reports whether two versions of an object differ only in what translation ignores.
func translatesAlike(a, b Object) bool {
	if a.GetUID() != b.GetUID() || a.GetGeneration() != b.GetGeneration() || !a.GetCreationTimestamp().Time.Equal(b.GetCreationTimestamp().Time) ||
		!maps.Equal(a.GetLabels(), b.GetLabels()) || !maps.Equal(a.GetAnnotations(), b.GetAnnotations()) {
		return false
	}
	return reflect.DeepEqual(content(a), content(b))
}

func content(object Object) []any {
	switch o := object.(type) {
	case *discoveryv1.EndpointSlice:
		return []any{o.AddressType, o.Endpoints, o.Ports}
	case *corev1.Secret:
		return []any{o.Data}
	case *corev1.ConfigMap:
		return []any{o.Data}
	}
	// Every other kind says all that it means in its spec.
	return []any{reflect.ValueOf(object).Elem().FieldByName("Spec").Addr().Interface()}
}
