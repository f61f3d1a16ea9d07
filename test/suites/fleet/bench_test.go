//go:build linux && suite

package fleet

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/client/fleet/informers/externalversions"
	"lintel.dev/lintel/test/program"
)

var (
	benchSites = flag.Int("sites", 0, "How many sites TestBench simulates.")
	benchRest  = flag.Duration("rest", time.Minute, "How long TestBench watches the fleet at rest.")
)

const benchPatience = 15 * time.Minute

// TestBench is `hack/bench.sh fleet`.
func TestBench(t *testing.T) {
	if *benchSites == 0 {
		t.Skip("This is a benchmark; run hack/bench.sh fleet")
	}
	simulate := program.Build(t, "./pkg/internal/agent/simulate")
	h := startHub(t)
	h.awaitReady(t)
	factory := externalversions.NewSharedInformerFactory(h.fleet, 0)
	sites := factory.Fleet().V1alpha1().Sites().Lister()
	factory.Start(t.Context().Done())
	all := func(holds func(*v1alpha1.Site) bool) func() error {
		return func() error {
			list, _ := sites.List(labels.Everything()) // A lister's List cannot fail.
			count := len(slices.DeleteFunc(list, func(site *v1alpha1.Site) bool { return !holds(site) }))
			return expect(count == *benchSites, "%d sites are there", count)
		}
	}

	b := &bench{hub: h}
	idle := b.measure(t, "idle, with no site", func() { time.Sleep(10 * time.Second) }, nil)
	b.idle = idle.total() / idle.took.Seconds()

	var agents *program.Process
	b.measure(t, "joining", func() {
		agents = program.Start(t, exec.Command(simulate, "-kubeconfig="+h.Kubeconfig, "-sites="+strconv.Itoa(*benchSites)))
		b.agents = agents
	}, all(func(site *v1alpha1.Site) bool { return site.IsOnline() && site.Status.Report != nil }))

	b.measure(t, "rolling out", func() {
		h.Apply(t, routeBundle("bench", "{}"))
	}, func() error {
		bundle, err := h.fleet.FleetV1alpha1().Bundles().Get(t.Context(), "bench", metav1.GetOptions{})
		return expect(err == nil && bundle.Status.Phase == v1alpha1.RolloutComplete && int(bundle.Status.Sites.Updated) == *benchSites,
			"its status is %+v (%v)", bundle.Status, err)
	})

	// Each site reports the Bundle's objects once, within a period of its reports.
	b.measure(t, "settling", func() { time.Sleep(min(*benchRest, 35*time.Second)) }, nil)
	rest := b.measure(t, "at rest", func() { time.Sleep(*benchRest) }, nil)
	fmt.Printf("Writes per site per minute at rest: %.1f\n", b.perSite(rest)/rest.took.Minutes())
	if err := all((*v1alpha1.Site).IsOnline)(); err != nil {
		t.Errorf("Not all are online at rest: %v", err)
	}
	fmt.Printf("The agents' complaints: %d\n%s", strings.Count(agents.Log.String(), "\n"), program.LastLines(agents.Log.String(), 5))

	b.agents = nil
	b.measure(t, "all falling silent", agents.Kill, all(func(site *v1alpha1.Site) bool {
		return meta.IsStatusConditionPresentAndEqual(site.Status.Conditions, v1alpha1.SiteReady, metav1.ConditionUnknown)
	}))
	if restarts := h.controller.restarts(t); restarts > 0 {
		t.Errorf("The hub restarted %d times, so its peak memory is unknown", restarts)
	}
}

type bench struct {
	*hub
	agents *program.Process
	// idle is how many writes a second the hub's cluster makes with no site, for its own Leases.
	idle float64
}

type phase struct {
	took time.Duration
	// writes are by verb and resource.
	writes map[string]float64
}

func (p phase) total() (sum float64) {
	for _, count := range p.writes {
		sum += count
	}
	return sum
}

func (b *bench) perSite(p phase) float64 {
	return (p.total() - b.idle*p.took.Seconds()) / float64(*benchSites)
}

// measure runs act, waits for done if there is one, and prints what that took.
func (b *bench) measure(t *testing.T, name string, act func(), done func() error) phase {
	programs := []string{"hub", "kube-apiserver", "etcd", "simulate"}
	before, cpu := b.writes(t), map[string]time.Duration{}
	for _, name := range programs {
		cpu[name], _ = usageOf(name)
	}
	start := time.Now()
	for act(); done != nil; time.Sleep(250 * time.Millisecond) {
		err := done()
		if err == nil {
			break
		}
		if time.Since(start) > benchPatience || b.agents != nil && hasExited(b.agents) {
			t.Fatalf("Gave up on %s: %v", name, err)
		}
	}
	p := phase{took: time.Since(start), writes: b.writes(t)}
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(p.writes)) {
		if p.writes[kind] -= before[kind]; p.writes[kind] >= float64(*benchSites)/10 {
			kinds = append(kinds, fmt.Sprintf("%s %.0f", kind, p.writes[kind]))
		}
	}
	fmt.Printf("%s: %.1f s, %.1f writes a site (%s)\n", name, p.took.Seconds(), b.perSite(p), strings.Join(kinds, ", "))
	for _, name := range programs {
		if used, peak := usageOf(name); peak > 0 {
			fmt.Printf("    %-15s %6.1f s of CPU, peak %4d MB\n", name, (used - cpu[name]).Seconds(), peak/1e6)
		}
	}
	return p
}

func hasExited(p *program.Process) bool {
	select {
	case <-p.Exited():
		return true
	default:
		return false
	}
}

var writeSeries = regexp.MustCompile(
	`(?m)^apiserver_request_total\{.*,resource="([^"]+)".*,subresource="([^"]*)",verb="(POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$`)

// writes returns the API server's own count of requests to write, refused ones too.
func (b *bench) writes(t *testing.T) map[string]float64 {
	page, err := b.Client.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]float64{}
	for _, series := range writeSeries.FindAllStringSubmatch(string(page), -1) {
		count, err := strconv.ParseFloat(series[4], 64)
		if err != nil {
			t.Fatal(err)
		}
		counts[series[3]+" "+filepath.Join(series[1], series[2])] += count
	}
	if len(counts) == 0 {
		t.Fatal("The API server's metrics count no writes")
	}
	return counts
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// usageOf returns the CPU time and the peak resident bytes of the sandbox's process of that name, or zeros.
func usageOf(name string) (cpu time.Duration, peak int) {
	const tick = 10 * time.Millisecond
	directories, _ := filepath.Glob("/proc/[0-9]*") // The pattern is well formed.
	for _, directory := range directories {
		// A process that has just ended has no files.
		stat, _ := os.ReadFile(directory + "/stat")
		status, _ := os.ReadFile(directory + "/status")
		fields, memory := strings.Fields(string(stat)), peakMemory.FindSubmatch(status)
		if len(fields) > 14 && fields[1] == "("+name+")" && memory != nil {
			user, _ := strconv.Atoi(fields[13])
			system, _ := strconv.Atoi(fields[14])
			kibibytes, _ := strconv.Atoi(string(memory[1]))
			return time.Duration(user+system) * tick, kibibytes << 10
		}
	}
	return 0, 0
}
