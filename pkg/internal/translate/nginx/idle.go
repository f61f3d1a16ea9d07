package nginx

// annotationOption is an option of any type, seen as an annotation.
type annotationOption interface {
	annotates(*ingress) bool
	on(holder) place
}

// warnIdle reports each of the annotations that is set, as having no effect under some circumstance.
func warnIdle(in *ingress, circumstance string, idle ...annotationOption) {
	for _, o := range idle {
		if o.annotates(in) {
			in.report(o.on(in).warning("it has no effect "+circumstance, "remove it"))
		}
	}
}

// needs reports each of the dependents that is set without the annotation that gives it effect.
func needs[T any](in *ingress, required *option[T], dependents ...annotationOption) {
	if required.annotates(in) || required.failsOn(in) {
		return
	}
	for _, o := range dependents {
		if o.annotates(in) {
			in.report(o.on(in).warning("it has no effect without "+required.name, "set that, or remove this"))
		}
	}
}

// reportIdle warns of each of these annotations that an Ingress sets, since it lacks the one that they refine.
func (in *ingress) reportIdle(lacks string, names ...string) {
	for _, name := range names {
		if w := in.annotations.written[name]; w.value != nil {
			in.report(in.at(w.field).warning("it has no effect without "+lacks, "set that, or remove this"))
		}
	}
}
