// Package store keeps a proxy's last good configuration on disk.
//
// The file is a header line, a line for each resource, and a last line with the
// SHA-256 of all before it. It holds private keys, so only its owner can read it.
package store

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"iter"
	"os"
	"path/filepath"

	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/model"
)

// ErrCorrupt is returned for a file that is not as it was written.
var ErrCorrupt = errors.New("the saved configuration is corrupt")

type header struct {
	Version int `json:"version"`
}

// Store is the file of one proxy.
type Store struct{ path string }

// Open prepares a private folder within dir, which may itself be open to all, as an emptyDir is.
func Open(dir string) (*Store, error) {
	private := filepath.Join(dir, "private")
	if err := os.MkdirAll(private, 0o700); err != nil {
		return nil, err
	}
	//nolint:gosec // A folder needs its search bit.
	if err := os.Chmod(private, 0o700); err != nil {
		return nil, err
	}
	return &Store{path: filepath.Join(private, "configuration")}, nil
}

// Path returns the name of the file.
func (s *Store) Path() string { return s.path }

// Save replaces the file. After a failure or a crash the old one is still whole.
func (s *Store) Save(entries iter.Seq[model.Entry]) error {
	draft := s.path + ".new"
	if err := write(draft, entries); err != nil {
		// On a full disk the draft takes the very space that the next try needs.
		_ = os.Remove(draft)
		return err
	}
	if err := os.Rename(draft, s.path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(s.path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func write(path string, entries iter.Seq[model.Entry]) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(file, 64<<10)
	return errors.Join(encode(buffer, model.Version, entries), buffer.Flush(), file.Sync(), file.Close())
}

func encode(out io.Writer, version int, entries iter.Seq[model.Entry]) error {
	sum := sha256.New()
	encoder := json.NewEncoder(io.MultiWriter(out, sum))
	if err := encoder.Encode(header{Version: version}); err != nil {
		return err
	}
	for entry := range entries {
		if err := encoder.Encode(entry); err != nil {
			return err
		}
	}
	_, err := out.Write(trailer(sum))
	return err
}

func trailer(sum hash.Hash) []byte { return fmt.Appendf(nil, "sha256:%x\n", sum.Sum(nil)) }

// Load returns what was last saved, or an error that is fs.ErrNotExist if nothing was.
func (s *Store) Load() ([]model.Entry, error) {
	data, err := os.ReadFile(s.path)
	if err != nil {
		return nil, err
	}
	entries, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	return entries, nil
}

func decode(data []byte) ([]model.Entry, error) {
	sum := sha256.New()
	end := max(0, len(data)-len(trailer(sum)))
	sum.Write(data[:end])
	if !bytes.Equal(data[end:], trailer(sum)) {
		return nil, fmt.Errorf("%w: its checksum does not match", ErrCorrupt)
	}

	decoder := json.NewDecoder(bytes.NewReader(data[:end]))
	var head header
	if err := decoder.Decode(&head); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	if err := wire.CheckEncoding(head.Version); err != nil {
		return nil, err
	}
	var entries []model.Entry
	for decoder.More() {
		var entry model.Entry
		if err := decoder.Decode(&entry); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}
