//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
)

// series is one figure of one server, round by round.
type series []float64

// interleave gives each server a turn in each round, so that all meet the same
// moods of the machine. The results are by server, and then by round.
func interleave[T any](ctx context.Context, servers []*server, rounds int, run func(context.Context, *server) (T, error)) ([][]T, error) {
	results := make([][]T, len(servers))
	for range rounds {
		for i, s := range servers {
			result, err := run(ctx, s)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.name, err)
			}
			results[i] = append(results[i], result)
		}
	}
	return results, ctx.Err()
}

func seriesOf[T any](results []T, figure func(T) float64) (s series) {
	for _, result := range results {
		s = append(s, figure(result))
	}
	return s
}

func rates(efforts []effort) series { return seriesOf(efforts, effort.perCPUSecond) }

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// over takes a ratio within each round, where the machine was most alike.
func (s series) over(base series) (ratios series) {
	for i := range s {
		ratios = append(ratios, s[i]/base[i])
	}
	return ratios
}

// spread shows a ratio's median with its lowest and highest.
func (s series) spread() string {
	return fmt.Sprintf("%.2f (%.2f–%.2f)", s.median(), slices.Min(s), slices.Max(s))
}
