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
