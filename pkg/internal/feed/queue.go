package feed

import (
	"context"
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/translate"
)

// Batch is the latest change of each object, and the time of the first.
type Batch struct {
	Changes map[translate.Key]Change
	Since   time.Time
}

// Queue hands changes to one reader. It adds no delay: changes merge only while the reader is busy.
type Queue struct {
	filled chan struct{}

	mu    sync.Mutex
	batch Batch
}

// NewQueue returns an empty queue.
func NewQueue() *Queue { return &Queue{filled: make(chan struct{}, 1)} }

// Add never blocks.
func (q *Queue) Add(change Change) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.batch.Changes == nil {
		q.batch = Batch{Changes: map[translate.Key]Change{}, Since: time.Now()}
		q.filled <- struct{}{}
	}
	q.batch.Changes[change.Key] = change
}

// Next waits for a batch that is not empty, or for the end of ctx.
func (q *Queue) Next(ctx context.Context) (Batch, error) {
	select {
	case <-ctx.Done():
		return Batch{}, ctx.Err()
	case <-q.filled:
		return q.Take(), nil
	}
}

// Take empties the queue without waiting.
func (q *Queue) Take() Batch {
	q.mu.Lock()
	defer q.mu.Unlock()
	select {
	case <-q.filled:
	default:
	}
	batch := q.batch
	q.batch = Batch{}
	return batch
}
