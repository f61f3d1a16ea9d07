// Package manifest reads Kubernetes objects from files, folders and standard
// input as an API server would store them, remembers the line of every field,
// and follows edits.
package manifest

import (
	"strconv"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Place is a line of a file. The zero value is no place.
type Place struct {
	File string `json:"file"`
	// Line counts from 1; 0 is the whole file.
	Line int `json:"line,omitempty"`
}

// String returns "file:line", which editors and terminals can follow.
func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Located is a finding with its place in a file, if it has one. A mistake that
// belongs to no object has the zero Object.
type Located struct {
	finding.Finding
	Place Place `json:"place,omitzero"`
}

// String returns the place and the finding on one line.
func (l Located) String() string {
	text := string(l.Severity) + ": " + l.Detail()
	if l.Object != (finding.Object{}) {
		text = l.Finding.String()
	}
	if l.Place.File != "" {
		text = l.Place.String() + ": " + text
	}
	return text
}

// definition is an object as one file defines it.
type definition struct {
	key      translate.Key
	object   translate.Object
	file     string
	position position
}

// content is what a file, or a part of one, was found to hold.
type content struct {
	definitions []*definition
	workloads   []Workload
	problems    []Located
	// objects counts the Kubernetes objects, of any kind, and strays the documents that are none.
	objects, strays int
}

func (c *content) add(more content) {
	c.definitions = append(c.definitions, more.definitions...)
	c.workloads = append(c.workloads, more.workloads...)
	c.problems = append(c.problems, more.problems...)
	c.objects += more.objects
	c.strays += more.strays
}

// malformed reports whether the content must not replace an earlier, good one.
func (c *content) malformed() bool {
	for _, problem := range c.problems {
		if problem.Severity == finding.Invalid {
			return true
		}
	}
	return c.strays > 0 && c.objects == 0
}

func invalid(place Place, message, fix string) Located {
	return Located{finding.Finding{Severity: finding.Invalid, Effect: finding.Refused, Message: message, Fix: fix}, place}
}
