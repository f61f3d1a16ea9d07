package upstream

import (
	"testing"
	"time"
)

func TestAnIdleConnectionIsLookedAtSeldomAndAtItsEnd(t *testing.T) {
	c := &conn{idleSince: time.Hour, expires: time.Hour + defaultIdleTimeout}
	now, looks := c.idleSince, 0
	for ; now < c.expires; looks++ {
		now += c.reapPause(now)
	}
	if now != c.expires || looks > 10 {
		t.Errorf("It was looked at %d times, and closed %v late", looks, now-c.expires)
	}
}
