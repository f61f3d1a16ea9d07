//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
)

// table is a section's result. Its first row is the heading.
type table struct {
	rows  [][]string
	chart chart
}

func newTable(heading ...string) *table { return &table{rows: [][]string{heading}} }

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func (t *table) markdown() string {
	var text strings.Builder
	for i, row := range t.rows {
		if fmt.Fprintf(&text, "| %s |\n", strings.Join(row, " | ")); i == 0 {
			fmt.Fprintf(&text, "|---|%s\n", strings.Repeat("--:|", len(row)-1))
		}
	}
	return text.String()
}

// publish replaces what stands between the section's markers on a page.
func (t *table) publish(page, section string) error {
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	opening, closing := "<!-- bench:"+section+" -->\n", "<!-- /bench -->"
	before, rest, _ := strings.Cut(string(text), opening)
	_, after, found := strings.Cut(rest, closing)
	if !found {
		return fmt.Errorf("%s has no place for the table: add %q and %q", page, opening, closing)
	}
	if t.chart != nil {
		if err := os.WriteFile(strings.TrimSuffix(page, ".md")+".svg", t.chart.svg(), 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(page, []byte(before+opening+t.markdown()+closing+after), 0o644)
}

// count writes a whole number with its thousands apart.
func count(value float64) string {
	digits := fmt.Sprintf("%.0f", value)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}
