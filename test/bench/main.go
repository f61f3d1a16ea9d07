//go:build linux

// Command bench measures proxies side by side. hack/bench.sh runs it, on the
// core that the load has.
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
	rounds     = flag.Int("rounds", 7, "interleaved runs behind a figure; the sections log and cores have half as many")
	duration   = flag.Duration("duration", time.Second, "length of a run, in whole seconds")
	only       = flag.String("only", "", "run only the sections whose names match this")
	match      = flag.String("workloads", "", "in the section throughput, run only the workloads whose names match this")
	profile    = flag.String("profile", "", "only write a CPU profile of Lintel on the first workload to this file")
	update     = flag.String("update", "", "replace the tables in this Markdown page, and the chart beside it")
)

// section is one table of the report.
type section struct {
	name    string
	measure func(context.Context, *rig) (*table, error)
}

var sections = []section{
	{"throughput", throughput}, {"latency", latency}, {"handshakes", handshakes}, {"idle", idleMemory},
	{"log", accessLog}, {"features", features}, {"cores", secondCore},
}

func main() {
	flag.Parse()
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	if *rounds < 1 || *duration < time.Second || *duration%time.Second != 0 {
		return fmt.Errorf("cannot run %d rounds of %s: give at least one, of whole seconds", *rounds, *duration)
	}
	chosen, err := matching(sections, *only, func(s section) string { return s.name })
	if err != nil {
		return err
	}
	if workloads, err = matching(workloads, *match, func(w workload) string { return w.name }); err != nil {
		return err
	}
	r, err := setUp(ctx)
	defer r.tearDown()
	if err != nil {
		return err
	}
	if *profile != "" {
		return profileLintel(ctx, r, workloads[0], *profile)
	}
	for _, s := range chosen {
		result, err := s.measure(ctx, r)
		r.stopProxies()
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		fmt.Printf("## %s\n\n%s\n", s.name, result.markdown())
		if *update != "" {
			if err := result.publish(*update, s.name); err != nil {
				return err
			}
		}
	}
	return nil
}

func matching[T any](all []T, pattern string, name func(T) string) ([]T, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !wanted.MatchString(name(one)) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no name matches %q; the first is %q", pattern, name(all[0]))
	}
	return chosen, nil
}
