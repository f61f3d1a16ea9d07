package upstream

import (
	"strconv"
	"testing"
)

var members = []string{"192.0.2.1:8080", "192.0.2.2:8080", "192.0.2.3:8080"}

// The expected members are those that lua-resty-balancer's algorithm gives.
func TestKeysLandWhereIngressNginxPutThem(t *testing.T) {
	const want = "22010021201202021222201100001020"
	var got []byte
	for key, points := 0, newRing(members); key < len(want); key++ {
		got = strconv.AppendInt(got, int64(points.find([]byte("key-"+strconv.Itoa(key)))), 10)
	}
	if string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyTheKeysOfALostMemberMove(t *testing.T) {
	before, after := newRing(members), newRing(members[:2])
	for n := range 1000 {
		key := []byte(strconv.Itoa(n))
		if was, is := before.find(key), after.find(key); was != 2 && was != is {
			t.Fatalf("key %s moved from %d to %d", key, was, is)
		}
	}
}
