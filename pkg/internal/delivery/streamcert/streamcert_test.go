package streamcert

import (
	"bytes"
	"crypto/x509"
	"maps"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/delivery/wire"
)

const day = 24 * time.Hour

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func advance(t *testing.T, data Data, published []byte, now time.Time) Data {
	t.Helper()
	advanced, _, err := Advance(data, published, now)
	if err != nil {
		t.Fatal(err)
	}
	return advanced
}

// trusts reports whether a proxy with one state's bundle accepts a replica with another's certificate.
func trusts(proxy, replica Data, now time.Time) bool {
	current, err := replica.Current()
	if err != nil {
		return false
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(proxy.Bundle())
	_, err = current.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: wire.ServerName, CurrentTime: now})
	return err == nil
}

func TestAYearOfRotations(t *testing.T) {
	history := []Data{advance(t, nil, nil, start)}
	rotations := 0
	for days := 1; days <= 365; days++ {
		now, last := start.Add(time.Duration(days)*day), history[days-1]
		data := advance(t, last, last.Bundle(), now)
		history = append(history, data)
		if !maps.EqualFunc(data, last, bytes.Equal) {
			rotations++
		}
		if lagging := history[max(0, days-29)]; !trusts(lagging, data, now) || !trusts(data, lagging, now) {
			t.Fatalf("Day %d: a proxy or a replica that is 29 days behind fails", days)
		}
	}
	if rotations != 12 {
		t.Errorf("%d writes in a year, want 12", rotations)
	}
	if trusts(history[365], history[300], start.Add(365*day)) {
		t.Error("A certificate from two rotations ago is still trusted")
	}
}

func TestTheRotationIsDueAfterAPeriod(t *testing.T) {
	if _, due, _ := Advance(advance(t, nil, nil, start), nil, start.Add(day)); !due.Equal(start.Add(Period)) {
		t.Errorf("Due at %v, want %v", due, start.Add(Period))
	}
}

func TestAMissedRotationLeavesNoGap(t *testing.T) {
	for missed := Period; missed < lifetime; missed += 5 * day {
		first := advance(t, nil, nil, start)
		data, due, err := Advance(first, first.Bundle(), start.Add(missed))
		if err != nil {
			t.Fatal(err)
		}
		if !trusts(data, data, due) {
			t.Errorf("After %v with no leader, the certificate expires before its rotation at %v", missed, due)
		}
		if rotated := advance(t, data, data.Bundle(), due); !bytes.Equal(rotated[currentCertificate], data[nextCertificate]) {
			t.Errorf("After %v with no leader, nothing is rotated when it is due", missed)
		}
	}
}

func TestAnUnpublishedCertificateIsNotServed(t *testing.T) {
	data := advance(t, nil, nil, start)
	if got := advance(t, data, data[currentCertificate], start.Add(Period+day)); !maps.EqualFunc(got, data, bytes.Equal) {
		t.Error("Rotated to a certificate that proxies were never given")
	}
}

func TestRepairs(t *testing.T) {
	good := advance(t, nil, nil, start)
	with := func(key string, value []byte) Data {
		data := maps.Clone(good)
		data[key] = value
		return data
	}
	for name, test := range map[string]struct {
		data Data
		age  time.Duration
		// seamless means that proxies need no new bundle.
		seamless bool
	}{
		"current garbled":   {with(currentCertificate, []byte("x")), day, true},
		"current mismatch":  {with(currentKey, good[nextKey]), day, true},
		"next missing":      {with(nextKey, nil), day, true},
		"emptied":           {Data{}, day, false},
		"off for half year": {good, 180 * day, false},
		"from the future":   {advance(t, nil, nil, start.Add(365*day)), day, false},
	} {
		now := start.Add(test.age)
		repaired := advance(t, test.data, good.Bundle(), now)
		if !trusts(repaired, repaired, now) || trusts(good, repaired, now) != test.seamless {
			t.Errorf("%s: usable: %v; under the old bundle: %v, want %v", name, trusts(repaired, repaired, now), trusts(good, repaired, now), test.seamless)
		}
		if !maps.EqualFunc(advance(t, repaired, repaired.Bundle(), now), repaired, bytes.Equal) {
			t.Errorf("%s: a second pass changes the Secret again", name)
		}
		if bytes.Contains(repaired.Bundle(), []byte("PRIVATE")) {
			t.Errorf("%s: the bundle holds a key", name)
		}
	}
}
