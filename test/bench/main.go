// Command bench measures proxies side by side, in requests per CPU-second.
// hack/bench.sh runs it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"
)

var (
	lintelPath = flag.String("lintel", "bin/lintel", "the program under test")
	rounds     = flag.Int("rounds", 5, "runs of each proxy on each workload, interleaved")
	duration   = flag.Duration("duration", 4*time.Second, "length of a run, in whole seconds")
	only       = flag.String("only", "", "run only the workloads whose names match this")
	profile    = flag.String("profile", "", "write a CPU profile of Lintel on the first workload to this file")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(workloads, func(w workload) bool { return !wanted.MatchString(w.name) })
	if len(chosen) == 0 {
		return fmt.Errorf("no workload matches %q", *only)
	}
	rig, err := setUp(ctx)
	defer rig.tearDown()
	if err != nil {
		return err
	}
	fmt.Println("| Workload | Lintel | nginx | HAProxy | Traefik | Lintel / nginx | Lintel / Traefik |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|")
	for _, w := range chosen {
		if err := compare(ctx, rig, w); err != nil {
			return err
		}
	}
	if *profile != "" {
		return rig.profileLintel(ctx, chosen[0], *profile)
	}
	return nil
}

// compare prints one row. A ratio is taken within each round, where the machine
// was most alike, and the medians are shown.
func compare(ctx context.Context, rig *rig, w workload) error {
	rates := map[*server][]float64{}
	var toNginx, toTraefik []float64
	for round := range *rounds + 1 {
		for _, proxy := range rig.proxies() {
			length := *duration
			if round == 0 {
				length = time.Second // warms up, and is not counted
			}
			rate, err := w.measure(ctx, proxy, length)
			if err != nil {
				return fmt.Errorf("%s, %s: %w", proxy.name, w.name, err)
			}
			rates[proxy] = append(rates[proxy], rate)
		}
		toNginx = append(toNginx, rates[rig.lintel][round]/rates[rig.nginx][round])
		toTraefik = append(toTraefik, rates[rig.lintel][round]/rates[rig.traefik][round])
	}
	fmt.Printf("| %s |", w.name)
	for _, proxy := range rig.proxies() {
		fmt.Printf(" %.0f |", median(rates[proxy][1:]))
	}
	fmt.Printf(" %.2f | %.2f |\n", median(toNginx[1:]), median(toTraefik[1:]))
	return nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
