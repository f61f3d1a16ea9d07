package manifest

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fsnotify/fsnotify"
)

// watcher maps the file system's events, which name real paths, back to entries.
// Its follow methods do nothing on nil.
type watcher struct {
	*fsnotify.Watcher
	// folders and paths are keyed by real path. An event inside one of folders
	// concerns that child of its entries; an event on one of paths, the entries themselves.
	folders, paths map[string][]entry
	// known holds the entries that were folders when last scanned.
	known map[entry]bool
	// watched holds the real paths of the folders that report events.
	watched map[string]bool
}

func newWatcher() (*watcher, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("watching files: %w", err)
	}
	return &watcher{events, map[string][]entry{}, map[string][]entry{}, map[entry]bool{}, map[string]bool{}}, nil
}

func (w *watcher) followFolder(e entry) error {
	if w == nil {
		return nil
	}
	resolved, err := realPath(e.path)
	if err != nil {
		return err
	}
	w.known[e] = true
	register(w.folders, resolved, e)
	register(w.paths, resolved, e)
	// The parent shows the folder being replaced. It may be closed to us, and the folder still be worth watching.
	_ = w.followName(e)
	return w.add(resolved)
}

// followFile watches a file through its folder, since editors replace a file rather than write to it.
func (w *watcher) followFile(e entry) error {
	if w == nil {
		return nil
	}
	resolved, err := realPath(e.path)
	if err != nil {
		return err
	}
	register(w.paths, resolved, e)
	if err := w.add(filepath.Dir(resolved)); err != nil {
		return err
	}
	return w.followName(e)
}

// followName watches the entry's own name, which differs from its real path if it is a link.
func (w *watcher) followName(e entry) error {
	absolute, err := filepath.Abs(e.path)
	if err != nil {
		return err
	}
	parent, err := filepath.EvalSymlinks(filepath.Dir(absolute))
	if err != nil {
		return err
	}
	register(w.paths, filepath.Join(parent, filepath.Base(absolute)), e)
	return w.add(parent)
}

func (w *watcher) add(folder string) error {
	if err := w.Add(folder); err != nil {
		return fmt.Errorf("watching %s: %w", folder, err)
	}
	w.watched[folder] = true
	return nil
}

// forget ends the watches in and below a folder that was removed or renamed.
// They would otherwise pile up, or go on reporting under the old name.
func (w *watcher) forget(gone string) {
	if !w.watched[gone] {
		return
	}
	for folder := range w.watched {
		if folder == gone || below(folder, gone) {
			_ = w.Remove(folder) // The system may have ended it already.
			delete(w.watched, folder)
			delete(w.folders, folder)
		}
	}
	maps.DeleteFunc(w.paths, func(path string, _ []entry) bool { return below(path, gone) })
}

func below(path, folder string) bool {
	return strings.HasPrefix(path, folder+string(filepath.Separator))
}

// concerned returns the entries that an event on a real path may have changed.
func (w *watcher) concerned(path string) []entry {
	entries := slices.Clone(w.paths[path])
	name := filepath.Base(path)
	for _, folder := range w.folders[filepath.Dir(path)] {
		if name == volumeLink {
			entries = append(entries, folder)
		} else if !hidden(name) {
			entries = append(entries, entry{filepath.Join(folder.path, name), folder.root})
		}
	}
	return entries
}

// volumeLink is the link that the kubelet swaps to update all the files of a volume at once.
const volumeLink = "..data"

func register(index map[string][]entry, path string, e entry) {
	if !slices.Contains(index[path], e) {
		index[path] = append(index[path], e)
	}
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
