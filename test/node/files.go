//go:build linux

package node

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

type file struct {
	content string
	mode    fs.FileMode
}

// files is a volume's content, by relative path.
type files map[string]file

func (f files) topLevel() sets.Set[string] {
	names := sets.New[string]()
	for path := range f {
		name, _, _ := strings.Cut(path, "/")
		names.Insert(name)
	}
	return names
}

// replaceFiles updates a volume as the kubelet does, since programs that watch
// files must cope with just that: each visible name is a link through "..data",
// and one rename points "..data" at a new directory.
func replaceFiles(dir string, old, wanted files, group *int64) error {
	if maps.Equal(old, wanted) {
		return nil
	}
	generation, err := writeGeneration(dir, wanted, group)
	if err != nil {
		return err
	}
	const dataName = "..data"
	data := filepath.Join(dir, dataName)
	previous, err := os.Readlink(data)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	errs := []error{os.Symlink(generation, data+"_tmp"), os.Rename(data+"_tmp", data)}
	for name := range wanted.topLevel().Difference(old.topLevel()) {
		errs = append(errs, os.Symlink(filepath.Join(dataName, name), filepath.Join(dir, name)))
	}
	for name := range old.topLevel().Difference(wanted.topLevel()) {
		errs = append(errs, os.Remove(filepath.Join(dir, name)))
	}
	if previous != "" {
		errs = append(errs, os.RemoveAll(filepath.Join(dir, previous)))
	}
	return errors.Join(errs...)
}

// writeGeneration writes the files into a new subdirectory, and returns its name.
func writeGeneration(dir string, content files, group *int64) (string, error) {
	generation, err := os.MkdirTemp(dir, "..generation")
	if err != nil {
		return "", err
	}
	errs := []error{os.Chmod(generation, 0o755)}
	for name, f := range content {
		path := filepath.Join(generation, name)
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(f.content), f.mode))
		if group != nil {
			errs = append(errs, os.Chown(path, 0, int(*group)), os.Chmod(path, f.mode|0o040))
		}
	}
	return filepath.Base(generation), errors.Join(errs...)
}
