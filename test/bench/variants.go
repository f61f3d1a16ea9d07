//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
)

// neighbours is how many Ingresses with features stand beside the plain one.
const neighbours = 200

// pair is a proxy with its plain settings, and in a variant.
type pair struct {
	varied        *server
	without, with []effort
}

func pairs(ctx context.Context, r *rig, v variant) (all []pair, err error) {
	servers, err := r.start(ctx, contenders, variant{}, v)
	if err != nil {
		return nil, err
	}
	efforts, err := interleave(ctx, servers, (*rounds+1)/2, small.run)
	for i := 0; i < len(efforts); i += 2 {
		all = append(all, pair{servers[i+1], efforts[i], efforts[i+1]})
	}
	return all, err
}

func accessLog(ctx context.Context, r *rig) (*table, error) {
	all, err := pairs(ctx, r, variant{Log: true})
	if err != nil {
		return nil, err
	}
	t := newTable("Proxy", "Requests per CPU-second with the log", "÷ without", "Requests logged")
	for _, p := range all {
		text, err := os.ReadFile(p.varied.File("log"))
		if err != nil {
			return nil, err
		}
		var requests float64
		for _, run := range p.with {
			requests += run.answered
		}
		// A proxy that drops lines would look cheap.
		logged := min(float64(bytes.Count(text, []byte("GET /")))/requests, 1)
		t.add(p.varied.name, count(rates(p.with).median()), rates(p.with).over(rates(p.without)).spread(), fmt.Sprintf("%.0f%%", 100*logged))
	}
	return t, nil
}

func secondCore(ctx context.Context, r *rig) (*table, error) {
	all, err := pairs(ctx, r, variant{TwoCores: true})
	if err != nil {
		return nil, err
	}
	t := newTable("Proxy", "Requests a second, one core", "Two cores", "Two ÷ one", "The same, per CPU-second")
	for _, p := range all {
		one, two := seriesOf(p.without, effort.perSecond), seriesOf(p.with, effort.perSecond)
		t.add(p.varied.name, count(one.median()), count(two.median()), two.over(one).spread(), rates(p.with).over(rates(p.without)).spread())
	}
	return t, nil
}

func features(ctx context.Context, r *rig) (*table, error) {
	servers, err := r.start(ctx, []*program{lintel}, variant{}, variant{Neighbours: neighbours}, variant{Metrics: true})
	if err != nil {
		return nil, err
	}
	if err := checkNeighbours(servers[1]); err != nil {
		return nil, err
	}
	efforts, err := interleave(ctx, servers, *rounds, small.run)
	if err != nil {
		return nil, err
	}
	t := newTable("The plain route", "÷ the same route alone")
	for i, name := range []string{fmt.Sprintf("Beside %d Ingresses with features", neighbours), "With `--enable-metrics`"} {
		t.add(name, rates(efforts[i+1]).over(rates(efforts[0])).spread())
	}
	return t, nil
}

// checkNeighbours fails unless the features of the other routes are in force.
func checkNeighbours(proxy *server) error {
	c, err := proxy.dial(false)
	if err != nil {
		return err
	}
	defer c.Close()
	status, _, err := c.get("/app-0/", io.Discard)
	if err == nil && status != http.StatusUnauthorized {
		err = fmt.Errorf("a route with a password answered %d, not 401", status)
	}
	return err
}
