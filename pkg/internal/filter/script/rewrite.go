package script

import (
	"errors"
	"net/http"
	"slices"

	"lintel.dev/lintel/pkg/internal/pattern"
)

var errEmptyPath = errors.New("a snippet rewrote the path to nothing")

type rewrite struct {
	*Rewrite
	pattern     *pattern.Pattern
	path, query text
}

func compileRewrite(from *Rewrite) (step, error) {
	p, err := pattern.Compile(from.Pattern)
	w := &rewrite{Rewrite: from, pattern: p, path: verbatim(from.Path), query: escapingGroups(from.Query)}
	if w.redirects() {
		w.path = escapingGroups(from.Path)
	}
	return w.step, err
}

func (w *rewrite) redirects() bool { return w.Then == FlowRedirect || w.Then == FlowPermanent }

func (w *rewrite) step(r *run) {
	request := &r.x.Request
	if !r.match(w.pattern, request.Path) {
		return
	}
	path, query := r.expand(w.path), r.expand(w.query)
	switch {
	case r.stopped:
		return
	case w.DropQuery, len(request.Query) == 0:
	case len(w.Query) == 0:
		query = request.Query
	default:
		query = slices.Concat(query, []byte("&"), request.Query)
	}
	if w.redirects() {
		w.redirect(r, path, query)
	} else {
		w.move(r, path, query)
	}
}

func (w *rewrite) redirect(r *run, path, query []byte) {
	status := http.StatusFound
	if w.Then == FlowPermanent {
		status = http.StatusMovedPermanently
	}
	location := unescapeLocation(path)
	if len(query) > 0 {
		location = append(append(location, '?'), query...)
	}
	r.end(status, location)
}

func (w *rewrite) move(r *run, path, query []byte) {
	if len(path) == 0 {
		r.fail(http.StatusInternalServerError, errEmptyPath)
		return
	}
	if err := r.x.SetPath(path); err != nil {
		r.fail(http.StatusBadRequest, err)
		return
	}
	r.built += len(query)
	r.x.SetQuery(query)
	r.x.Internal = true
	r.moved, r.keepRoute, r.stopped = true, w.Then == FlowBreak, w.Then != ""
}
