//go:build linux && suite

// Package scale_test measures the controller and the proxy, beside Traefik, against a real API server.
// hack/bench.sh runs it, and docs/scale.md explains it. Each part prints the rows of a table.
package scale_test

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"lintel.dev/lintel/test/cluster"
)

var (
	sizesFlag  = flag.String("sizes", "500,5000,50000", "numbers of routes that the cluster grows through")
	fileSizes  = flag.String("file-sizes", "500,5000", "numbers of routes in the folder of lintel serve -f")
	perIngress = flag.Int("routes-per-ingress", 5, "paths on each Ingress's host")
	crowd      = flag.Int("crowd", 2000, "routes on the crowded host, each in an Ingress of its own")
	secretMB   = flag.Int("secrets", 1000, "megabytes of Secrets that nothing refers to")
	changes    = flag.Int("changes", 300, "most changes in a series")
	seriesTime = flag.Duration("series", 10*time.Second, "time after which a series begins no more changes")
	rounds     = flag.Int("rounds", 7, "one-second runs of each load, interleaved; 0 leaves throughput out")
	patience   = flag.Duration("patience", 45*time.Second, "longest wait for a start or a change")
	withPeer   = flag.Bool("traefik", true, "measure Traefik too")
	profiles   = flag.String("profiles", "", "folder for heap and CPU profiles of Lintel, which disturb the figures")
)

func TestMain(m *testing.M) {
	// The API server would warn of each Ingress's class annotation.
	rest.SetDefaultWarningHandler(rest.NoWarnings{})
	cluster.Main(m)
}

func numbers(b *testing.B, list string) []int {
	var all []int
	for text := range strings.SplitSeq(list, ",") {
		number, err := strconv.Atoi(text)
		must(b, err)
		all = append(all, number)
	}
	return all
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

var began = time.Now()

// progress tells of a run that takes minutes.
func progress(text string) {
	fmt.Fprintf(os.Stderr, "%4.0f s  %s\n", time.Since(began).Seconds(), text)
}

// table is printed when its part ends, however that comes about.
type table struct{ strings.Builder }

func newTable(b *testing.B, columns ...string) *table {
	t := &table{}
	t.WriteString(line(columns) + "\n" + strings.Repeat("|---", len(columns)) + "|\n")
	b.Cleanup(func() { fmt.Printf("\n%s\n", t) })
	return t
}

func (t *table) row(cells ...string) {
	progress(line(cells))
	t.WriteString(line(cells) + "\n")
}

func line(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f", d.Seconds()*1e3) }
