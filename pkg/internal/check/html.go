package check

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS template.CSS
	//go:embed page.js
	pageJS template.JS
)

// ShortField is the field, or just the name if it is an annotation.
func (f Finding) ShortField() string {
	if name, annotation := strings.CutPrefix(string(f.Field), "metadata.annotations["); annotation {
		return strings.TrimSuffix(name, "]")
	}
	return string(f.Field)
}

// WriteHTML writes the report as one page that needs no other file and no network.
func (r *Report) WriteHTML(out io.Writer) error {
	page, err := template.New("page").Parse(pageHTML)
	if err != nil {
		return fmt.Errorf("the report's template: %w", err)
	}
	worstFirst := func(subjects []Subject) []Subject {
		return slices.SortedStableFunc(slices.Values(subjects), func(a, b Subject) int { return bySeverity(b, a) })
	}
	sorted := *r
	sorted.Ingresses, sorted.GatewayAPI, sorted.Others = worstFirst(r.Ingresses), worstFirst(r.GatewayAPI), worstFirst(r.Others)
	return page.Execute(out, struct {
		*Report
		Style  template.CSS
		Script template.JS
	}{&sorted, pageCSS, pageJS})
}
