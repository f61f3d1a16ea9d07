package translate

import "lintel.dev/lintel/pkg/internal/finding"

// Judgement is what would become of an object.
type Judgement struct {
	// Ours means that a translator claims it.
	Ours     bool
	Findings []finding.Finding
	// Bytes is the size of the part of the model that was built to tell.
	Bytes int
}

// Judge says what would become of an object if it were written to the source.
// It translates only what the object touches, and sets Options.Admission.
func Judge(source Source, options Options, object Object, translators ...Translator) Judgement {
	key, known := KeyOf(object)
	if !known {
		return Judgement{}
	}
	options.Admission = true
	e := NewEngine(overlay{source, key, object}, options, translators...)
	var roots []root
	for i := range translators {
		roots = append(roots, root{i, key})
	}
	e.translateOnly(roots...)
	judgement := Judgement{Ours: e.ledger.claims[key] != nil, Findings: e.ledger.gather(key)}
	for _, entry := range e.ledger.commitEntries().Put {
		judgement.Bytes += len(entry.Body)
	}
	return judgement
}
