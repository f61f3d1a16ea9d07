package expiry_test

import (
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/expiry"
)

// FuzzCacheControl holds that no number overflows, and that nothing beside "private" undoes it.
func FuzzCacheControl(f *testing.F) {
	f.Add("max-age=60, stale-if-error=99999999999", "public", "Thu, 01 Jan 1970 00:16:50 GMT")
	f.Add(`no-cache="a`, `b", S-MaxAge=-1`, "0")
	f.Fuzz(func(t *testing.T, before, after, expires string) {
		with := func(control, expires string) expiry.Headers {
			return func(name string) string { return map[string]string{"Cache-Control": control, "Expires": expires}[name] }
		}
		now := time.Unix(1000, 0)
		lifetime, _ := with(before, "").Lifetime(now)
		if whileUpdating, ifError := with(before, "").Stale(); min(lifetime, whileUpdating, ifError) < 0 {
			t.Errorf("the times are %v, %v and %v", lifetime, whileUpdating, ifError)
		}
		if lifetime, stated := with(before, expires).Lifetime(now); !stated && (lifetime != 0 || expires != "") {
			t.Errorf("no lifetime is stated, and it is %v", lifetime)
		}
		if lifetime, stated := with(before+", Private,"+after, expires).Lifetime(now); lifetime != 0 || !stated {
			t.Errorf("a private response is kept for %v, stated = %v", lifetime, stated)
		}
	})
}
