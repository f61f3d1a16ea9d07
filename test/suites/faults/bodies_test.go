//go:build linux && suite

package faults

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"lintel.dev/lintel/test/await"
)

// pattern is an endless body. Each read starts with its offset, so bytes out of order change the checksum.
type pattern struct{ offset uint64 }

func (p *pattern) Read(into []byte) (int, error) {
	clear(into)
	copy(into, binary.LittleEndian.AppendUint64(nil, p.offset))
	p.offset += uint64(len(into))
	return len(into), nil
}

// digest counts and sums what is written to it.
type digest struct {
	size int64
	sum  uint32
}

func (d *digest) Write(p []byte) (int, error) {
	d.size, d.sum = d.size+int64(len(p)), crc32.Update(d.sum, crc32.IEEETable, p)
	return len(p), nil
}

// digester answers a POST with the digest of its body, and a GET with a body that has its digest in a trailer.
func digester(w http.ResponseWriter, r *http.Request) {
	var d digest
	if r.Method == http.MethodGet {
		_, _ = io.CopyN(io.MultiWriter(w, &d), &pattern{}, floodBytes)
		w.Header().Set(http.TrailerPrefix+"Digest", fmt.Sprint(d))
	} else if _, err := io.CopyBuffer(&d, r.Body, make([]byte, 256*kib)); err == nil {
		fmt.Fprint(w, d)
	}
}

// upload returns an error unless the backend got every byte. A chunked one states no length.
func upload(client *http.Client, name string, size int64, chunked bool) error {
	var sent digest
	request, err := http.NewRequest(http.MethodPost, "http://"+name+".test/", io.TeeReader(io.LimitReader(&pattern{}, size), &sent))
	if err != nil {
		return err
	}
	if !chunked {
		request.ContentLength = size
	}
	defer client.CloseIdleConnections()
	client.Timeout = 2 * patience
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if got, err := io.ReadAll(response.Body); response.StatusCode != http.StatusOK || string(got) != fmt.Sprint(sent) {
		return errors.Join(fmt.Errorf("%d bytes to %s got %s, %q", size, name, response.Status, got), err)
	}
	return nil
}

func TestHugeUploadsPassInLittleMemory(t *testing.T) {
	t.Parallel()
	backend := serveHTTP(t, http.HandlerFunc(digester))
	// The sandbox's own folder for temporary files is memory. The proxy's files have no names, so none is left.
	p := startProxy(t, setup{env: []string{"TMPDIR=/var/tmp"}, routes: []route{
		{"streamed", backend, values{"proxy-body-size": "0", "proxy-request-buffering": "off"}},
		{"spilled", backend, values{"proxy-body-size": "6g"}},
	}})
	const huge = 5_000_000_000
	others := int64(floodBytes)
	if *soak {
		others = huge
	}
	p.withstand(t, usualGrowth, func() {
		must(t, errors.Join(
			upload(p.client(t, false), "streamed", huge, false),
			upload(p.client(t, true), "streamed", others, true),
			upload(p.client(t, false), "spilled", others, true),
		))
	})
}

// smallDisk mounts a file system in the sandbox's own mount namespace.
func smallDisk(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	must(t, unix.Mount("tmpfs", dir, "tmpfs", 0, "size=8m"))
	t.Cleanup(func() { must(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return dir
}

// fill takes all the room on a disk, until free is called.
func fill(t *testing.T, dir string) (free func()) {
	t.Helper()
	ballast := filepath.Join(dir, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 9*mib), 0o600); !errors.Is(err, unix.ENOSPC) {
		t.Fatalf("The disk is not full: %v", err)
	}
	return func() { must(t, os.Remove(ballast)) }
}

func TestAFullDiskCostsOnlyWhatNeedsIt(t *testing.T) {
	t.Parallel()
	disk, backend := smallDisk(t), serveHTTP(t, http.HandlerFunc(digester))
	log := filepath.Join(disk, "access.log")
	p := startProxy(t, setup{env: []string{"TMPDIR=" + disk}, settings: values{"access-log-path": log}, routes: []route{
		{"streamed", backend, values{"proxy-body-size": "0", "proxy-request-buffering": "off"}},
		{"spilled", backend, values{"proxy-body-size": "0", "proxy-buffering": "on"}},
	}})
	refused := func(size int) {
		t.Helper()
		conn := dial(t, p.HTTP, head("POST", "spilled", "/")+fmt.Sprintf("Content-Length: %d\r\n\r\n", size)+strings.Repeat("x", size))
		if status, err := readStatus(bufio.NewReader(conn)); status != http.StatusInternalServerError {
			t.Errorf("An upload of %d bytes got %d, %v", size, status, err)
		}
	}
	p.withstand(t, usualGrowth, func() {
		// This one fills the disk itself, and must give the room back.
		refused(16 * mib)
		await.Until(t, "room on the disk", func() error { return upload(p.client(t, false), "spilled", 4*mib, false) })

		free := fill(t, disk)
		refused(16 * mib)
		must(t, errors.Join(upload(p.client(t, false), "spilled", 32*kib, false), upload(p.client(t, false), "streamed", 16*mib, false)))
		response, err := p.client(t, false).Get("http://spilled.test/")
		must(t, err)
		defer response.Body.Close()
		await.Until(t, "the access log to drop lines", func() error {
			metrics, err := page(t.Context(), p.health, "/metrics")
			if dropped, _ := numberAfter(`\nlintel_access_log_dropped_lines_total`, metrics); dropped == 0 {
				return errors.Join(errors.New("none is counted"), err)
			}
			return nil
		})
		var got digest
		if _, err := io.Copy(&got, response.Body); err != nil || fmt.Sprint(got) != response.Trailer.Get("Digest") {
			t.Errorf("A buffered response arrived as %v, %v; want %s", got, err, response.Trailer.Get("Digest"))
		}

		free()
		must(t, upload(p.client(t, false), "spilled", 4*mib, false))
		must(t, p.Expect(t.Context(), "http://bystander.test/with-room-again", http.StatusOK))
		await.Until(t, "the access log to go on", func() error {
			if lines, err := os.ReadFile(log); !strings.Contains(string(lines), "/with-room-again") {
				return errors.Join(errors.New("it lacks the request"), err)
			}
			return nil
		})
	})
}
