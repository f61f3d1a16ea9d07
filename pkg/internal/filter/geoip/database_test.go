package geoip

import (
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/filter/geoip/geoiptest"
)

func TestDatabaseFollowsItsFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		path := filepath.Join(dir, "GeoIP2-ISP.mmdb")
		write := func(name string) {
			geoiptest.Write(t, dir, "GeoIP2-ISP", geoiptest.Record{"isp": name})
		}
		db := open(path, time.Minute, zap.NewNop())
		synctest.Wait()
		expect := func(after time.Duration, want string) {
			t.Helper()
			time.Sleep(after)
			synctest.Wait()
			if got := string(db.lookup(netip.MustParseAddr("127.0.0.1"), at("isp"))); got != want {
				t.Errorf("the provider is %q, want %q", got, want)
			}
		}
		write("first")
		expect(0, "")
		expect(time.Minute, "first")
		if err := os.WriteFile(path, []byte("half a download"), 0o600); err != nil {
			t.Fatal(err)
		}
		expect(time.Minute, "first")
		write("the second")
		expect(time.Minute, "the second")
		_ = db.Close()
		synctest.Wait()
		write("too late")
		expect(time.Minute, "the second")
	})
}
