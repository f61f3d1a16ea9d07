package store

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lintel.dev/lintel/pkg/internal/model"
)

var entries = []model.Entry{
	model.Encode(&model.Secret{Name: "tls", PrivateKey: model.Sensitive("key")}),
	model.Encode(&model.Backend{Name: "<web>\n"}),
	{Key: model.Key{Kind: "Future"}, Hash: "1", Body: []byte(`{"unknown":true}`)},
}

func encoded(tb testing.TB, version int) []byte {
	var file bytes.Buffer
	if err := encode(&file, version, slices.Values(entries)); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

func TestSaveAndLoad(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "private"), 0o755); err != nil {
		t.Fatal(err)
	}
	s, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.Load(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Load() before any Save = %v, want ErrNotExist", err)
	}
	// A crash may have left a draft that is longer than the next one.
	if err := errors.Join(os.WriteFile(s.Path()+".new", make([]byte, 1<<16), 0o600), s.Save(slices.Values(entries))); err != nil {
		t.Fatal(err)
	}
	if err := s.Save(slices.Values([]model.Entry{{Body: []byte("not JSON")}})); err == nil {
		t.Error("Saved what cannot be encoded")
	}

	got, err := s.Load()
	if diff := cmp.Diff(entries, got); err != nil || diff != "" {
		t.Errorf("Load() after a failed Save: %v (-want, +got):\n%s", err, diff)
	}
	for path, want := range map[string]fs.FileMode{s.Path(): 0o600, filepath.Dir(s.Path()): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %v", path, info, err, want)
		}
	}
	if files, _ := os.ReadDir(filepath.Dir(s.Path())); len(files) != 1 {
		t.Errorf("Files left: %v", files)
	}
}

func TestAnyDamageIsFound(t *testing.T) {
	file := encoded(t, model.Version)
	for i := range file {
		flipped := bytes.Clone(file)
		flipped[i] ^= 1
		for damage, data := range map[string][]byte{"flipped": flipped, "cut": file[:i]} {
			if _, err := decode(data); !errors.Is(err, ErrCorrupt) {
				t.Fatalf("%s at byte %d: %v, want ErrCorrupt", damage, i, err)
			}
		}
	}
}

func TestVersions(t *testing.T) {
	for distance, readable := range map[int]bool{-2: false, -1: true, 1: true, 2: false} {
		if _, err := decode(encoded(t, model.Version+distance)); (err == nil) != readable {
			t.Errorf("%+d versions away: %v", distance, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encoded(f, model.Version))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := decode(data); err == nil && !cmp.Equal(got, entries) {
			t.Errorf("Accepted %q", data)
		}
	})
}
