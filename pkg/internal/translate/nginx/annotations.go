package nginx

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/spelling"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// readAnnotations parses every annotation under our prefix, by its declaration.
func (in *ingress) readAnnotations() {
	prefix, all := in.flags().AnnotationsPrefix+"/", in.object.Annotations
	for _, full := range slices.Sorted(maps.Keys(all)) {
		at := in.at(finding.Annotation(full))
		name, ours := strings.CutPrefix(full, prefix)
		if !ours {
			in.checkStrayPrefix(full, prefix, at)
			continue
		}
		in.checkWords(all[full], at)
		e, known := in.config.catalog.annotations[name]
		switch {
		case !known:
			in.report(unknownName(at, "annotation", name, in.config.catalog.annotations))
		case !in.permits(e, at):
		case name == e.alias && all[prefix+e.name] != "":
			in.report(at.warning("it is ignored, because "+e.name+" is set too", "remove one of the two"))
		case name == e.name && all[full] == "" && e.alias != "" && all[prefix+e.alias] != "":
			in.report(at.note("it is empty, so " + e.alias + " applies"))
		default:
			in.readAnnotation(e, all[full], at)
		}
	}
}

func (in *ingress) readAnnotation(e *entry, text string, at place) {
	if strings.TrimSpace(text) == "" && !e.parsesEmpty {
		const message = "it is empty, which is the same as leaving it out"
		if e.feature.protects && e.onError != useDefault && e.risk != critical {
			in.report(at.warning(message+", so it guards nothing", "give it a value, or remove it"))
		} else {
			in.report(at.note(message))
		}
		return
	}
	w := written{field: at.field, text: text}
	parsed, err := e.parse(text)
	if err == nil && in.flags().EnableAnnotationValidation {
		err = in.screen(e, text, at)
	}
	if template, ok := parsed.(model.Template); ok && err == nil {
		err = in.admitVariables(at, template)
	}
	switch {
	case err != nil:
		in.reject(e, badValue(at, e, err))
	case e.moot:
		in.report(at.note("it is not needed: " + lowerFirst(e.doc)))
	case e.unsupported != "" && text == e.fallback:
		in.report(at.note("it only repeats the default"))
	case e.unsupported != "" && e.feature.protects:
		in.close(at.differing().invalid("it is not supported: "+e.unsupported, "protect these paths in another way, then remove it"))
	case e.unsupported != "":
		in.report(at.differing().warning("it is not supported and has no effect: "+e.unsupported, "remove it"))
	default:
		w.value = parsed
	}
	if in.annotations.written == nil {
		in.annotations.written = map[string]written{}
	}
	in.annotations.written[e.name] = w
}

// screen applies ingress-nginx's check on the characters of a value.
func (in *ingress) screen(e *entry, text string, at place) error {
	if e.chars == "" {
		return nil
	}
	text = strings.TrimSpace(text)
	if stray, found := strayCharacter(text, e.chars+e.tolerated); found {
		return &value.Error{
			Message: fmt.Sprintf("%s may not contain %q", value.Quote(text), stray),
			Fix:     fmt.Sprintf("use only letters, digits and %q", e.chars+e.tolerated),
		}
	}
	if stray, found := strayCharacter(text, e.chars); found {
		in.report(at.differing().note(fmt.Sprintf("Lintel applies this value, which ingress-nginx 1.12 and later reject for its %q", stray)))
	}
	return nil
}

// strayCharacter finds the first character that is no ASCII letter or digit, nor among those allowed.
func strayCharacter(text, allowed string) (rune, bool) {
	for _, r := range text {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		if !alphanumeric && !strings.ContainsRune(allowed, r) {
			return r, true
		}
	}
	return 0, false
}

func badValue(at place, e *entry, err error) finding.Finding {
	f := at.failed(err)
	if f.Fix == "" && e.want != "" {
		f.Fix = "write " + e.want
	}
	return f
}

func (in *ingress) reject(e *entry, f finding.Finding) {
	switch {
	case e.onError == closeRoutes:
		in.close(f)
	case e.onError == refuseIngress && (in.flags().EnableAnnotationValidation || e.feature.protects):
		in.refuse(f)
	default:
		fallback := e.fallback
		if w := in.config.keys.written[e.name]; e.in == both && w.value != nil {
			fallback = w.text
		}
		f.Severity = finding.Warning
		f.Message += ignoredFor(fallback)
		in.report(f)
	}
}

func ignoredFor(fallback string) string {
	if fallback == "" {
		return ", so it is ignored"
	}
	return ", so " + value.Quote(fallback) + " applies"
}

// checkStrayPrefix points out one of our annotations under a prefix that was probably meant to be ours.
func (in *ingress) checkStrayPrefix(full, prefix string, at place) {
	stray, name, _ := strings.Cut(full, "/")
	if _, known := in.config.catalog.annotations[name]; !known {
		return
	}
	if _, near := spelling.Closest(stray+"/", slices.Values([]string{prefix})); near || stray == "ingress.kubernetes.io" {
		in.report(at.warning("it has no effect under this prefix", "rename it to "+prefix+name))
	}
}

func unknownName(at place, what, name string, known map[string]*entry) finding.Finding {
	fix := "remove it"
	if near, found := spelling.Closest(name, maps.Keys(known)); found {
		fix = "did you mean " + near + "?"
	}
	return at.warning("there is no such "+what+", so it has no effect, as in ingress-nginx", fix)
}

// lowerFirst fits a sentence of the reference into a finding.
func lowerFirst(sentence string) string {
	sentence = strings.TrimSuffix(sentence, ".")
	if first, _, _ := strings.Cut(sentence, " "); slices.Contains([]string{"A", "An", "The", "It", "There", "Only", "No", "Each"}, first) {
		return strings.ToLower(first) + sentence[len(first):]
	}
	return sentence
}
