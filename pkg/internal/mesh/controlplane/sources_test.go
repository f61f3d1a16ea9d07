package controlplane

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
)

func TestFolders(t *testing.T) {
	object := func(name string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\n")}
	}
	parent := t.TempDir()
	err := os.CopyFS(parent, fstest.MapFS{
		"outside.yaml":              object("outside"),
		"root/good/a.yaml":          {Data: []byte("\ufeff---\r\n---\r\napiVersion: v1\r\nkind: ConfigMap\r\nmetadata: {name: a}\r\n")},
		"root/good/deep/b.JSON":     {Data: []byte(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}}`)},
		"root/good/.hidden/c.yaml":  object("c"),
		"root/good/.d.yaml":         object("d"),
		"root/good/README.md":       {Data: []byte("[")},
		"root/volume/..data/e.yaml": object("e"),
		"root/empty/a.yaml":         {Data: []byte("# nothing\n")},
		"root/broken/a.yaml":        object("a"),
		"root/broken/b.yaml":        {Data: []byte("a: [")},
		"root/large/a.yaml":         {Data: make([]byte, maxFolderBytes+1)},
		"root/escape/a.yaml":        object("a"),
	})
	if err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"root/volume/e.yaml": "..data/e.yaml", "root/escape/b.yaml": "../../outside.yaml"} {
		if err := os.Symlink(target, filepath.Join(parent, link)); err != nil {
			t.Fatal(err)
		}
	}

	for folders, want := range map[string]struct{ names, err string }{
		"good volume/": {names: "abe"},
		"good missing": {err: "manifests[1]"},
		"empty":        {err: "holds no object"},
		"good broken":  {err: "broken/b.yaml"},
		"large":        {err: "more than 16 MiB"},
		"escape":       {err: "escapes"},
	} {
		var sources []v1alpha1.ManifestSource
		for folder := range strings.FieldsSeq(folders) {
			sources = append(sources, v1alpha1.ManifestSource{Folder: folder})
		}
		objects, err := library{directory: filepath.Join(parent, "root")}.read(t.Context(), sources)
		var names strings.Builder
		for _, object := range objects {
			names.WriteString(object.GetName())
		}
		if names.String() != want.names || (err != nil) != (want.err != "") || err != nil && !strings.Contains(err.Error(), want.err) {
			t.Errorf("%s: got %q and %v, want %+v", folders, &names, err, want)
		}
	}
}
