package nginx

// reportIdle warns of each of these annotations that an Ingress sets, since it lacks the one that they refine.
func (in *ingress) reportIdle(lacks string, names ...string) {
	for _, name := range names {
		if w := in.annotations.written[name]; w.value != nil {
			in.report(in.at(w.field).warning("it has no effect without "+lacks, "set that, or remove this"))
		}
	}
}
