//go:build linux

package node

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"lintel.dev/lintel/test/program"
	"lintel.dev/lintel/test/registry"
)

type image struct {
	registry.Config
	dir string
}

// images unpacks each image once.
type images struct {
	Options
	dir   string
	pulls sync.Map // name -> func() (image, error)
}

func (s *images) pull(name string) (image, error) {
	pull, _ := s.pulls.LoadOrStore(name, sync.OnceValues(func() (image, error) { return s.unpack(name) }))
	return pull.(func() (image, error))()
}

func (s *images) unpack(name string) (image, error) {
	dir, err := os.MkdirTemp(s.dir, "")
	if err != nil {
		return image{}, err
	}
	if s.Registry != nil && s.Registry.Holds(name) {
		config, err := s.Registry.Unpack(name, dir)
		return image{Config: config, dir: dir}, err
	}
	binary, err := s.binaryFor(name)
	if err != nil {
		return image{}, err
	}
	content, err := os.ReadFile(binary)
	if err != nil {
		return image{}, err
	}
	entrypoint := "/" + filepath.Base(binary)
	return image{Config: registry.Config{Entrypoint: []string{entrypoint}}, dir: dir},
		os.WriteFile(filepath.Join(dir, entrypoint), content, 0o755)
}

func (s *images) binaryFor(name string) (string, error) {
	if pkg, ok := strings.CutPrefix(name, "ko://"); ok {
		return program.Compile(pkg)
	}
	untagged, _, _ := strings.Cut(name, ":")
	if binary, ok := s.StandIns[untagged]; ok {
		return binary, nil
	}
	return "", fmt.Errorf("the image %s is not in the test's registry, and has no stand-in", name)
}

// linkInto fills a container's root with hard links to the image's files.
func (i image) linkInto(root string) error {
	return fs.WalkDir(os.DirFS(i.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(root, name), 0o755)
		default:
			return os.Link(filepath.Join(i.dir, name), filepath.Join(root, name))
		}
	})
}
