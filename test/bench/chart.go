//go:build linux

package main

import (
	"bytes"
	"fmt"
	"slices"
)

// chart is groups of bars, each group to its own scale.
type chart []group

// group has a value for each contender.
type group struct {
	title  string
	values []float64
}

// The chart's measures, in pixels.
const (
	chartWidth = 720
	margin     = 16
	heading    = 52
	barsFrom   = 250
	longestBar = 390
	barPitch   = 19
	groupGap   = 18
)

func (c chart) svg() []byte {
	var out bytes.Buffer
	groupHeight := len(contenders)*barPitch + groupGap
	height := heading + len(c)*groupHeight
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12" fill="#1f2328">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%d" y="28" font-size="15" font-weight="bold">Requests per CPU-second<tspan dx="10" font-size="12" font-weight="normal" fill="#59636e">longer is better; each workload has its own scale</tspan></text>
`, chartWidth, height, margin)
	for i, g := range c {
		top := heading + i*groupHeight
		fmt.Fprintf(&out, "<text x=\"%d\" y=\"%d\" font-weight=\"bold\">%s</text>\n", margin, top+12, g.title)
		for j, value := range g.values {
			y, length, colour := top+j*barPitch, longestBar*value/slices.Max(g.values), "#b6bec8"
			if contenders[j] == lintel {
				colour = "#0969da"
			}
			fmt.Fprintf(&out, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.0f" height="%d" fill="%s"/><text x="%.0f" y="%[2]d">%[10]s</text>`+"\n",
				barsFrom-8, y+12, contenders[j].name, barsFrom, y, length, barPitch-4, colour, barsFrom+length+6, count(value))
		}
	}
	return append(out.Bytes(), "</svg>\n"...)
}
