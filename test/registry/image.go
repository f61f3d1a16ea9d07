package registry

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"strings"
)

const baseImage = "empty:latest"

// Config is how an image asks to be run.
type Config struct {
	Entrypoint, Cmd, Env []string
	User                 string
}

func (r *Registry) addBaseImage() {
	const mediaType = "application/vnd.oci.image.manifest.v1+json"
	config := fmt.Appendf(nil, `{"os":"linux","architecture":%q,"config":{},"rootfs":{"type":"layers","diff_ids":[]}}`, runtime.GOARCH)
	r.blobs[digest(config)] = config
	r.addManifest(baseImage, document{mediaType, fmt.Appendf(nil,
		`{"schemaVersion":2,"mediaType":%q,"layers":[],"config":{"mediaType":"application/vnd.oci.image.config.v1+json","digest":%q,"size":%d}}`,
		mediaType, digest(config), len(config))})
}

// Holds reports whether the image's name belongs to this registry.
func (r *Registry) Holds(image string) bool { return strings.HasPrefix(image, r.Host+"/") }

// Unpack writes the files of an image, which must be named by its digest, into dir.
func (r *Registry) Unpack(image, dir string) (Config, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	stored, ok := r.manifests[digestPattern.FindString(image)]
	if !ok {
		return Config{}, fmt.Errorf("%s was not pushed, or is not named by its digest", image)
	}
	var manifest struct {
		Config struct{ Digest string }
		Layers []struct{ Digest string }
	}
	if err := json.Unmarshal(stored.content, &manifest); err != nil {
		return Config{}, fmt.Errorf("reading the manifest of %s: %w", image, err)
	}
	var file struct{ Config Config }
	if err := json.Unmarshal(r.blobs[manifest.Config.Digest], &file); err != nil {
		return Config{}, fmt.Errorf("reading the configuration of %s: %w", image, err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Config{}, err
	}
	defer root.Close()
	for _, layer := range manifest.Layers {
		if err := extract(root, r.blobs[layer.Digest]); err != nil {
			return Config{}, fmt.Errorf("unpacking layer %s of %s: %w", layer.Digest, image, err)
		}
	}
	return file.Config, nil
}

// extract handles what ko puts into a layer: directories and regular files.
func extract(root *os.Root, layer []byte) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(layer))
	if err != nil {
		return err
	}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		name := path.Join(".", header.Name)
		switch header.Typeflag {
		case tar.TypeDir:
			err = root.MkdirAll(name, 0o755)
		case tar.TypeReg:
			var content []byte
			if content, err = io.ReadAll(archive); err == nil {
				err = root.WriteFile(name, content, header.FileInfo().Mode().Perm())
			}
		default:
			err = fmt.Errorf("%s is neither a file nor a directory", header.Name)
		}
		if err != nil {
			return err
		}
	}
}
