package cors

import (
	"regexp"
	"testing"
)

// FuzzOrigin holds both matchers to what a regular expression allows.
func FuzzOrigin(f *testing.F) {
	for _, seed := range []string{"https://a.Kiosk.test", "https://a.b.kiosk.test", "https://.kiosk.test", "https://evil.test/.kiosk.test", "https://a.\u212aiosk.test"} {
		f.Add(seed)
	}
	const allowed = "https://*.kiosk.test"
	ascii := regexp.MustCompile(`^[[:ascii:]]*$`)
	oneLabel := regexp.MustCompile(`(?i)^https://[a-z0-9-]+\.kiosk\.test$`)
	anyLabels := regexp.MustCompile(`(?i)^https://[a-z0-9.-]+\.kiosk\.test$`)
	f.Fuzz(func(t *testing.T, origin string) {
		plain := ascii.MatchString(origin)
		if got := matches(allowed, []byte(origin)); got != (plain && oneLabel.MatchString(origin)) {
			t.Errorf("matches is %v", got)
		}
		if got := covers(allowed, []byte(origin)); got != (plain && anyLabels.MatchString(origin)) {
			t.Errorf("covers is %v", got)
		}
	})
}
