//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
)

func throughput(ctx context.Context, r *rig) (*table, error) {
	servers, err := r.start(ctx, contenders, variant{})
	if err != nil {
		return nil, err
	}
	t := newTable("Workload", "Lintel", "nginx", "HAProxy", "Traefik", "Lintel ÷ nginx", "Lintel ÷ Traefik")
	for _, w := range workloads {
		efforts, err := interleave(ctx, servers, *rounds, w.run)
		if err != nil {
			return nil, err
		}
		row, bars := []string{w.name}, group{title: w.name}
		for _, own := range efforts {
			rate := rates(own).median()
			row, bars.values = append(row, count(rate)), append(bars.values, rate)
		}
		of := func(p *program) series { return rates(efforts[slices.Index(contenders, p)]) }
		t.add(append(row, of(lintel).over(of(nginx)).spread(), of(lintel).over(of(traefik)).spread())...)
		t.chart = append(t.chart, bars)
	}
	return t, nil
}

func profileLintel(ctx context.Context, r *rig, w workload, file string) error {
	servers, err := r.start(ctx, []*program{lintel}, variant{})
	if err != nil {
		return err
	}
	loaded := make(chan error, 1)
	go func() {
		_, err := w.run(ctx, servers[0])
		loaded <- err
	}()
	response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/debug/pprof/profile?seconds=%.0f", servers[0].profilerPort, duration.Seconds()))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the profiler answered %s", response.Status)
	}
	samples, err := io.ReadAll(response.Body)
	return errors.Join(err, <-loaded, os.WriteFile(file, samples, 0o600))
}
