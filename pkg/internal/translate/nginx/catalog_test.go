package nginx

import (
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/finding"
)

func TestEveryOptionIsDocumented(t *testing.T) {
	for _, e := range features.entries {
		if e.in == 0 || e.typeName == "" || !strings.HasSuffix(e.doc, ".") {
			t.Errorf("%s needs a carrier, a type, and a doc that is a sentence", e.name)
		}
	}
}

func TestReferenceNamesEveryOption(t *testing.T) {
	for page, entries := range map[string]map[string]*entry{AnnotationsReference(): features.annotations, ConfigMapReference(): features.keys} {
		for name := range entries {
			if !strings.Contains(page, "| `"+name+"`") && !strings.Contains(page, ", `"+name+"` |") {
				t.Errorf("the reference has no row for %s", name)
			}
		}
	}
}

func TestAPanicBecomesAFinding(t *testing.T) {
	var failure finding.Finding
	isolate(&feature{title: "Faulty"}, func(list []int) { _ = list[1] }, nil, finding.Object{Name: "shop"}, func(f finding.Finding) { failure = f })
	if failure.Severity != finding.Invalid || failure.Object.Name != "shop" || !strings.Contains(failure.Message, "Faulty: runtime error") {
		t.Errorf("the finding is %s", failure)
	}
}
