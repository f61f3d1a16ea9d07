package controlplane

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/apply"
)

// maxFolderBytes bounds the manifests of one folder. The API server bounds a ConfigMap.
const maxFolderBytes = 16 << 20

// files maps names to contents.
type files map[string][]byte

// library is where manifests may come from. Whoever can write there has the installer's rights.
type library struct {
	configMaps coreclient.ConfigMapInterface
	directory  string
}

// read returns all of the objects or none, since a part of them would have the rest pruned.
func (l library) read(ctx context.Context, sources []v1alpha1.ManifestSource) ([]*unstructured.Unstructured, error) {
	var all []*unstructured.Unstructured
	for i, source := range sources {
		objects, err := l.objects(ctx, source)
		if err != nil {
			return nil, fmt.Errorf("spec.controlPlane.manifests[%d]: %w", i, err)
		}
		all = append(all, objects...)
	}
	return all, nil
}

func (l library) objects(ctx context.Context, source v1alpha1.ManifestSource) (all []*unstructured.Unstructured, err error) {
	var found files
	if source.ConfigMap != "" {
		found, err = l.configMap(ctx, source.ConfigMap)
	} else {
		found, err = l.folder(source.Folder)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		objects, err := apply.Parse(found[name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, objects...)
	}
	if len(all) == 0 {
		return nil, errors.New("it holds no object; fill it, or take it off the list")
	}
	return all, nil
}

func (l library) configMap(ctx context.Context, name string) (files, error) {
	configMap, err := l.configMaps.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("%w; it must be in the trust controller's namespace", err)
	}
	// kubectl files what is not UTF-8 under binaryData.
	found := files{}
	maps.Copy(found, configMap.BinaryData)
	for key, text := range configMap.Data {
		found[key] = []byte(text)
	}
	return found, nil
}

func (l library) folder(name string) (files, error) {
	root, err := os.OpenRoot(l.directory)
	if err != nil {
		return nil, fmt.Errorf("--manifests-dir: %w", err)
	}
	defer root.Close()

	found, size, start := files{}, int64(0), path.Clean(name)
	err = fs.WalkDir(root.FS(), start, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// Hidden names are editors' copies and the insides of a ConfigMap volume.
		hidden := file != start && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if hidden || entry.IsDir() || !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(file))) {
			return nil
		}
		info, err := root.Stat(file)
		if err != nil {
			return err
		}
		if size += info.Size(); size > maxFolderBytes {
			return fmt.Errorf("%s has more than %d MiB of manifests; name a folder that has only Linkerd's", name, maxFolderBytes>>20)
		}
		found[file], err = root.ReadFile(file)
		return err
	})
	return found, err
}
