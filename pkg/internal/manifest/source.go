package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// entry is a file or folder by the name that the user knows it under, with the
// position of the argument that it is part of.
type entry struct {
	path string
	root int
}

// source is something to read.
type source struct {
	path   string
	root   int
	info   fs.FileInfo
	stream io.Reader
	// err is why a folder could not be listed or followed.
	err error
}

var errTooLarge = fmt.Errorf("it is larger than %d MiB", MaxFileBytes>>20)

func (src source) read() content {
	raw, err := src.bytes()
	if err == nil {
		return parse(src.path, raw)
	}
	fix := "check its permissions"
	if errors.Is(err, errTooLarge) {
		fix = "split it into several files"
	}
	return content{problems: []Located{invalid(Place{File: src.path}, "cannot be read: "+err.Error(), fix)}}
}

func (src source) bytes() ([]byte, error) {
	switch {
	case src.err != nil:
		return nil, src.err
	case src.info != nil && src.info.Size() > MaxFileBytes:
		return nil, errTooLarge
	case src.stream == nil:
		f, err := os.Open(src.path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		src.stream = f
	}
	raw, err := io.ReadAll(io.LimitReader(src.stream, MaxFileBytes+1))
	if len(raw) > MaxFileBytes {
		return nil, errTooLarge
	}
	return raw, err
}

// scan lists the manifests at or below an entry, following links. ancestors guards against a loop of them.
func (s *Set) scan(e entry, ancestors ...fs.FileInfo) []source {
	named := e.path == s.roots[e.root]
	if !named && hidden(e.path) {
		return nil
	}
	wanted := named || isManifest(e.path)
	info, err := os.Lstat(e.path)
	linked := err == nil && info.Mode()&fs.ModeSymlink != 0
	if linked {
		info, err = os.Stat(e.path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), err != nil && !wanted:
		return nil
	case err != nil:
		return []source{{path: e.path, root: e.root, err: err}}
	case info.IsDir():
		if slices.ContainsFunc(ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, info) }) {
			return nil
		}
		return s.scanFolder(e, append(ancestors, info))
	case !wanted || !info.Mode().IsRegular():
		return nil
	case named || linked:
		if err := s.watcher.followFile(e); err != nil {
			return []source{{path: e.path, root: e.root, err: err}}
		}
	}
	return []source{{path: e.path, root: e.root, info: info}}
}

func (s *Set) scanFolder(e entry, ancestors []fs.FileInfo) []source {
	// Watching comes before listing, so that no file can slip in between.
	if err := s.watcher.followFolder(e); err != nil {
		return []source{{path: e.path, root: e.root, err: err}}
	}
	children, err := os.ReadDir(e.path)
	if err != nil {
		return []source{{path: e.path, root: e.root, err: err}}
	}
	var sources []source
	for _, child := range children {
		sources = append(sources, s.scan(entry{filepath.Join(e.path, child.Name()), e.root}, ancestors...)...)
	}
	return sources
}

// hidden covers .git, editors' swap files and the insides of a ConfigMap volume.
func hidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }

func isManifest(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}
