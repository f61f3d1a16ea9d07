package overview

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/tally"
)

func TestTheWorstCaseFitsAConfigMap(t *testing.T) {
	// JSON writes each "<" as six bytes. Names of objects, pods and nodes are the API server's, and need no escapes.
	text := strings.Repeat("<", 5000)
	name := func(i int) string { return fmt.Sprintf("%0253d", i) }
	var findings Findings
	var controllers []Controller
	var proxies []Proxy
	for i := range 500 {
		controllers = append(controllers, Controller{Name: text, Version: text})
		proxies = append(proxies, Proxy{
			Name: name(i), Group: name(i), Node: name(i), Version: text, State: Disconnected, Reason: text, Source: text,
			Pending: math.MaxInt, Rejected: math.MaxInt, Requests: math.MaxUint64, ServerErrors: math.MaxUint64,
		})
		object := finding.Object{Kind: "ConfigMap", Namespace: name(i)[:63], Name: name(i)}
		var list []finding.Finding
		for line := range 10 {
			list = append(list, finding.Finding{Object: object, Line: line, Severity: finding.Unresolved, Message: text})
		}
		findings.Set(object, list)
	}

	built := Build(controllers, proxies, &findings)
	var totals []tally.Total
	for i := range 2 * MaxStamps {
		built.Census.Stamps.Fail(name(i)[:StampLength], text)
		most := tally.Counts{Requests: math.MaxUint64, ServerErrors: math.MaxUint64, NotFound: math.MaxUint64, TLSFailures: math.MaxUint64}
		totals = append(totals, tally.Total{Group: name(i), Name: name(i), Counts: most})
	}
	built.Traffic = ListTraffic(totals, time.Now())
	data, err := built.Encode()
	encoded := data[Key]
	if err != nil || len(encoded) > maxBytes {
		t.Errorf("%d bytes, %v; want less than 1 MiB", len(encoded), err)
	}
	if built.Totals.Proxies != 500 || built.Totals.Objects != 500 || built.Objects[0].Omitted != 10-maxFindings {
		t.Errorf("Totals %+v with %d findings omitted; want all to be counted", built.Totals, built.Objects[0].Omitted)
	}
}

func TestTroubleIsListedFirst(t *testing.T) {
	var findings Findings
	var proxies []Proxy
	for i := range 300 {
		proxies = append(proxies, Proxy{Name: fmt.Sprint("a", i), State: InSync})
		findings.Set(finding.Object{Name: fmt.Sprint("a", i)}, []finding.Finding{{Severity: finding.Note}})
	}
	proxies = append(proxies, Proxy{Name: "z", State: Behind})
	broken := finding.Object{Name: "z"}
	findings.Set(broken, []finding.Finding{{Severity: finding.Note}, {Severity: finding.Invalid, Field: "spec", Message: "bad", Fix: "mend it"}})

	built := Build(nil, proxies, &findings)
	if !slices.Contains(built.Proxies, proxies[300]) {
		t.Error("The proxy that is behind was left out")
	}
	if got, want := built.Objects[0], (Finding{finding.Invalid, "spec: bad; mend it"}); got.Object != broken || got.Findings[0] != want {
		t.Errorf("First object: %+v, want %v with %+v", got, broken, want)
	}

	findings.Set(broken, nil)
	if built = Build(nil, nil, &findings); built.Objects[0].Object == broken || built.Totals.Objects != 300 {
		t.Errorf("After the mend: first %v of %d", built.Objects[0].Object, built.Totals.Objects)
	}
}

func TestAChangedHostIsListedBeforeBusierOnes(t *testing.T) {
	now := time.Now()
	quiet := tally.Counts{Requests: 1}
	totals := []tally.Total{{Name: "changed", Counts: quiet, Changed: now}, {Name: "changed long ago", Counts: quiet, Changed: now.Add(-2 * newsFor)}}
	for i := range maxHosts {
		totals = append(totals, tally.Total{Name: fmt.Sprint("busy", i), Counts: tally.Counts{Requests: 100}})
	}
	traffic := ListTraffic(totals, now)
	if last := traffic.Hosts[maxHosts-1].Name; last != "changed" || traffic.Omitted != 2 {
		t.Errorf("The list ends with %q and omits %d; want the changed host, and 2", last, traffic.Omitted)
	}
}

func TestResembles(t *testing.T) {
	build := func(proxy Proxy) *Overview { return Build(nil, []Proxy{proxy}, &Findings{}) }
	quiet := build(Proxy{Name: "a", State: InSync})
	if !quiet.Resembles(build(Proxy{Name: "a", State: InSync, Requests: 9, ServerErrors: 1})) {
		t.Error("Traffic alone counts as a change")
	}
	if quiet.Resembles(build(Proxy{Name: "a", State: InSync, Rejected: 1})) {
		t.Error("A rejection does not count as a change")
	}
}

func TestParse(t *testing.T) {
	if _, err := Parse(nil); !errors.Is(err, ErrUnpublished) {
		t.Errorf("Parse(nil) = %v, want ErrUnpublished", err)
	}
	if got, err := Parse(map[string]string{Key: `{"totals":{"proxies":2},"later":true}`}); err != nil || got.Totals.Proxies != 2 {
		t.Errorf("With an unknown field: %+v, %v", got, err)
	}
}
