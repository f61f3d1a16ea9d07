package geoip

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"sync/atomic"
	"time"

	"github.com/oschwald/maxminddb-golang/v2"
	"go.uber.org/zap"
)

// database follows one file. It holds a copy, because a mapped file that an
// updater overwrites would crash the proxy.
type database struct {
	path   string
	logger *zap.Logger
	reader atomic.Pointer[maxminddb.Reader]
	// loaded describes the file that the reader came from.
	loaded os.FileInfo
	stop   context.CancelFunc
}

func open(path string, reload time.Duration, logger *zap.Logger) *database {
	ctx, stop := context.WithCancel(context.Background())
	db := &database{path: path, logger: logger, stop: stop}
	db.refresh()
	if reload > 0 {
		go db.follow(ctx, reload)
	}
	return db
}

// Close stops the reloading. Lookups go on working.
func (db *database) Close() error {
	db.stop()
	return nil
}

func (db *database) follow(ctx context.Context, interval time.Duration) {
	for {
		select {
		case <-time.After(interval):
			db.refresh()
		case <-ctx.Done():
			return
		}
	}
}

func (db *database) refresh() {
	if err := db.load(); err != nil {
		db.logger.Warn("Cannot read a GeoIP database; the last good version, if any, stays in use", zap.String("path", db.path), zap.Error(err))
	}
}

func (db *database) load() error {
	info, err := os.Stat(db.path)
	if err != nil {
		return err
	}
	if last := db.loaded; last != nil && os.SameFile(info, last) && info.ModTime().Equal(last.ModTime()) && info.Size() == last.Size() {
		return nil
	}
	content, err := os.ReadFile(db.path)
	if err != nil {
		return err
	}
	reader, err := maxminddb.OpenBytes(content)
	if err != nil {
		return err
	}
	db.loaded = info
	db.reader.Store(reader)
	return nil
}

// lookup spells a value as nginx's module does.
func (db *database) lookup(address netip.Addr, f field) []byte {
	var value any
	if reader := db.reader.Load(); reader != nil {
		// An address that the database cannot hold has no value, like one that it lacks.
		_ = reader.Lookup(address.Unmap()).DecodePath(&value, f.path...)
	}
	switch value := value.(type) {
	case nil:
		return []byte(f.absent)
	case bool:
		if value {
			return []byte("1")
		}
		return []byte("0")
	case float32, float64:
		return fmt.Appendf(nil, "%.5f", value)
	default:
		return fmt.Append(nil, value)
	}
}
