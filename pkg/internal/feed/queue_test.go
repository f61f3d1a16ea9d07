package feed

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"lintel.dev/lintel/pkg/internal/translate"
)

func TestQueueMergesOnlyWhileTheReaderIsBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := NewQueue()
		start := time.Now()
		go queue.Add(Change{Key: secretKey})
		if batch, err := queue.Next(t.Context()); err != nil || len(batch.Changes) != 1 || time.Since(start) != 0 {
			t.Fatalf("Next() = %v, %v after %v, want one change at once", batch, err, time.Since(start))
		}

		queue.Add(Change{Key: secretKey})
		time.Sleep(time.Second)
		queue.Add(Change{Key: secretKey, Err: translate.ErrNotFound})
		batch, err := queue.Next(t.Context())
		if err != nil || len(batch.Changes) != 1 || batch.Changes[secretKey].Err == nil || !batch.Since.Equal(start) {
			t.Fatalf("Next() = %v, %v, want the last change with the time of the first", batch, err)
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if batch, err := queue.Next(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("Next() = %v, %v on an empty queue", batch, err)
		}
	})
}
