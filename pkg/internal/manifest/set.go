package manifest

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
)

// Set is the objects that some files and folders define. Where two define the
// same object the later one counts, as with kubectl apply. It is not safe for concurrent use.
type Set struct {
	roots []string
	files map[string]*file
	// definitions lists each object's definitions, the one that counts last.
	definitions map[translate.Key][]*definition
	// watcher is nil for a set that is read once.
	watcher *watcher
}

type file struct {
	content
	// root is the position of the argument that brought the file in.
	root int
	info fs.FileInfo
}

// Change is what reading some files did to a set.
type Change struct {
	// Files were read or removed.
	Files   []string
	Put     []translate.Object
	Deleted []translate.Key
	// Problems are those of Files.
	Problems []Located
	// Kept lists the malformed files whose last good content stays in effect.
	Kept []string
	// Withheld lists the malformed files that never had any, and of which only policies take effect.
	Withheld []string
}

// Load reads files, folders with all below them, and stdin for the path "-".
// It fails only if a path does not exist; mistakes inside files are Problems.
func Load(paths []string, stdin io.Reader) (*Set, error) { return load(paths, stdin, nil) }

func load(paths []string, stdin io.Reader, w *watcher) (*Set, error) {
	s := &Set{files: map[string]*file{}, definitions: map[translate.Key][]*definition{}, watcher: w}
	var sources []source
	for root, path := range paths {
		path = filepath.Clean(path)
		s.roots = append(s.roots, "")
		if path == Stdin {
			sources = append(sources, source{path: "<stdin>", root: root, stream: stdin})
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("reading manifests: %w", err)
		}
		if !info.IsDir() && !info.Mode().IsRegular() { // A pipe, such as <(helm template .), can be read only once.
			sources = append(sources, source{path: path, root: root})
			continue
		}
		s.roots[root] = path
		sources = append(sources, s.scan(entry{path, root})...)
	}
	// A file that two arguments bring in is read once, as part of the later one.
	last := map[string]int{}
	for _, src := range sources {
		last[src.path] = src.root
	}
	s.apply(slices.DeleteFunc(sources, func(src source) bool { return last[src.path] != src.root }), nil)
	return s, nil
}

// apply reads the sources, and forgets the removed files.
func (s *Set) apply(sources []source, removed []string) Change {
	var change Change
	before := map[translate.Key]*definition{}
	var gone []*file
	for _, path := range removed {
		gone = append(gone, s.files[path])
		s.replace(path, nil, before)
		change.Files = append(change.Files, path)
	}
	for i, read := range inParallel(sources, source.read) {
		src := sources[i]
		if read.malformed() {
			if old := s.lastGood(src, gone); len(old.definitions) > 0 {
				read.definitions, read.workloads = old.definitions, old.workloads
				change.Kept = append(change.Kept, src.path)
			} else if s.watcher != nil && read.withhold() {
				change.Withheld = append(change.Withheld, src.path)
			}
		}
		s.replace(src.path, &file{read, src.root, src.info}, before)
		change.Files = append(change.Files, src.path)
		change.Problems = append(change.Problems, read.problems...)
	}
	for _, key := range slices.SortedFunc(maps.Keys(before), translate.Key.Compare) {
		switch now := s.current(key); now {
		case before[key]:
		case nil:
			change.Deleted = append(change.Deleted, key)
		default:
			change.Put = append(change.Put, now.object)
		}
		change.Problems = append(change.Problems, s.overridden(key)...)
	}
	return change
}

// replace swaps a file's content, and records in before what counted for each object that it touches.
func (s *Set) replace(path string, next *file, before map[translate.Key]*definition) {
	remember := func(key translate.Key) {
		if _, seen := before[key]; !seen {
			before[key] = s.current(key)
		}
	}
	if old := s.files[path]; old != nil {
		for _, gone := range old.definitions {
			remember(gone.key)
			s.definitions[gone.key] = slices.DeleteFunc(s.definitions[gone.key], func(d *definition) bool { return d == gone })
			if len(s.definitions[gone.key]) == 0 {
				delete(s.definitions, gone.key)
			}
		}
		delete(s.files, path)
	}
	if next == nil {
		return
	}
	s.files[path] = next
	for _, added := range next.definitions {
		remember(added.key)
		all := s.definitions[added.key]
		at := len(all)
		for at > 0 && s.compareFiles(all[at-1].file, path) > 0 {
			at--
		}
		s.definitions[added.key] = slices.Insert(all, at, added)
	}
}

func (s *Set) compareFiles(a, b string) int {
	return cmp.Or(cmp.Compare(s.files[a].root, s.files[b].root), cmp.Compare(a, b))
}

func (s *Set) current(key translate.Key) *definition {
	if all := s.definitions[key]; len(all) > 0 {
		return all[len(all)-1]
	}
	return nil
}

// overridden warns of each definition of an object that a different one replaces.
func (s *Set) overridden(key translate.Key) []Located {
	var warnings []Located
	winner := s.current(key)
	for _, d := range s.definitions[key] {
		if d != winner && !reflect.DeepEqual(d.object, winner.object) {
			warnings = append(warnings, Located{finding.Finding{
				Object: key, Severity: finding.Warning,
				Message: fmt.Sprintf("is defined again at %s, and only that definition counts", winner.place("", 0)),
				Fix:     "remove or rename one of the two",
			}, d.place("", 0)})
		}
	}
	return warnings
}

func (d *definition) place(field finding.Field, within int) Place {
	return Place{d.file, d.position.lineOf(field, within)}
}

// Files returns the files that were read, in the order in which they count.
func (s *Set) Files() []string { return slices.SortedFunc(maps.Keys(s.files), s.compareFiles) }

// Blank reports whether the files hold nothing but comments and empty documents.
func (s *Set) Blank() bool {
	for _, f := range s.files {
		if f.objects > 0 || len(f.problems) > 0 {
			return false
		}
	}
	return true
}

// Objects returns every object of a kind that translation reads, in no order.
func (s *Set) Objects() []translate.Object {
	objects := make([]translate.Object, 0, len(s.definitions))
	for key := range s.definitions {
		objects = append(objects, s.current(key).object)
	}
	return objects
}

// Workloads returns the Deployments and DaemonSets.
func (s *Set) Workloads() []Workload {
	var workloads []Workload
	for _, path := range s.Files() {
		workloads = append(workloads, s.files[path].workloads...)
	}
	return workloads
}

// Problems returns the mistakes in the files, by file and line.
func (s *Set) Problems() []Located {
	var problems []Located
	for _, f := range s.files {
		problems = append(problems, f.problems...)
	}
	for key := range s.definitions {
		problems = append(problems, s.overridden(key)...)
	}
	slices.SortStableFunc(problems, func(a, b Located) int {
		return cmp.Or(s.compareFiles(a.Place.File, b.Place.File), cmp.Compare(a.Place.Line, b.Place.Line))
	})
	return problems
}

// Locate adds the file and line of a finding's field, if the set defines its object.
func (s *Set) Locate(f finding.Finding) Located {
	if d := s.current(f.Object); d != nil {
		return Located{f, d.place(f.Field, f.Line)}
	}
	return Located{Finding: f}
}
