package manifest

import (
	"context"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// quiet lets the steps of one save, such as an editor's rename and write, count as one change.
	quiet = 30 * time.Millisecond
	// longestWait keeps a file that never stops changing from holding up the others.
	longestWait = time.Second
	// refill is how long an emptied file keeps its content: a shell's ">" truncates well before the program writes.
	refill = time.Second
)

// Live is a set that follows edits to its files.
type Live struct {
	*Set
	emptiedAt map[entry]time.Time
}

// Watch is Load for a set that Follow will keep up to date. The caller closes it.
// The set is served, so a mistake that may hide a route or a protection is an error.
func Watch(paths []string, stdin io.Reader) (*Live, error) {
	w, err := newWatcher()
	if err != nil {
		return nil, err
	}
	set, err := load(paths, stdin, w)
	if err == nil {
		err = set.refuseLosses()
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return &Live{set, map[entry]time.Time{}}, nil
}

// Close stops watching.
func (l *Live) Close() error { return l.watcher.Close() }

// Follow calls changed after each edit until ctx ends. Only changed may use the set meanwhile.
func (l *Live) Follow(ctx context.Context, changed func(Change)) {
	var (
		dirty    = map[entry]bool{}
		deadline time.Time
		settled  <-chan time.Time
	)
	mark := func(entries []entry) {
		for _, e := range entries {
			if len(dirty) == 0 {
				deadline = time.Now().Add(longestWait)
			}
			dirty[e] = true
			settled = time.After(min(quiet, time.Until(deadline)))
		}
	}
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-l.watcher.Events:
			mark(l.watcher.concerned(event.Name))
			if event.Has(fsnotify.Remove | fsnotify.Rename) {
				l.watcher.forget(event.Name)
			}
		case <-l.watcher.Errors: // Events were lost.
			for root, path := range l.roots {
				if path != "" {
					mark([]entry{{path, root}})
				}
			}
		case <-settled:
			for e := range l.emptiedAt {
				dirty[e] = true
			}
			if change := l.refresh(dirty); len(change.Files) > 0 {
				changed(change)
			}
			clear(dirty)
			if len(l.emptiedAt) > 0 {
				settled = time.After(refill)
			}
		}
	}
}

// refresh reads the dirty files again, and those files of the dirty folders that look changed.
func (l *Live) refresh(dirty map[entry]bool) Change {
	found, missing := map[string]source{}, map[string]bool{}
	for e := range dirty {
		for _, path := range l.filesAt(e) {
			missing[path] = true
		}
		for _, src := range l.scan(e) {
			found[src.path] = src
		}
	}
	waiting := l.emptiedAt
	l.emptiedAt = map[entry]time.Time{}
	var sources []source
	for _, path := range slices.Sorted(maps.Keys(found)) {
		src, old := found[path], l.files[path]
		e := entry{path, src.root}
		delete(missing, path)
		if old != nil && src.info != nil && old.info != nil {
			if src.info.Size() == 0 && old.info.Size() > 0 && l.awaitRefill(e, waiting[e]) || !dirty[e] && unchanged(old.info, src.info) {
				continue
			}
		}
		sources = append(sources, src)
	}
	return l.apply(sources, slices.Sorted(maps.Keys(missing)))
}

// awaitRefill reports whether a file that is empty since the given time, or since now, should be left alone for now.
func (l *Live) awaitRefill(e entry, since time.Time) bool {
	if since.IsZero() {
		since = time.Now()
	}
	if time.Since(since) >= refill {
		return false
	}
	l.emptiedAt[e] = since
	return true
}

// filesAt returns the set's files at or below an entry. Only a folder costs a search.
func (l *Live) filesAt(e entry) []string {
	var paths []string
	if l.files[e.path] != nil {
		paths = append(paths, e.path)
	}
	if l.watcher.known[e] {
		for path, f := range l.files {
			if f.root == e.root && (e.path == l.roots[e.root] || below(path, e.path)) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func unchanged(before, now os.FileInfo) bool {
	return os.SameFile(before, now) && before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}
