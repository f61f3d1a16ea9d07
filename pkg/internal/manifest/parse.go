package manifest

import (
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// parse reads all the documents of one file.
func parse(file string, raw []byte) content {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return content{problems: []Located{invalid(Place{File: file}, err.Error(), "save the file as UTF-8")}}
	}
	var whole content
	for _, part := range inParallel(split(text), func(c chunk) content { return parseChunk(file, c) }) {
		whole.add(part)
	}
	return whole
}

func parseChunk(file string, c chunk) content {
	c.text = jsonAsYAML(c.text)
	r := reader{file: file, linesBefore: c.linesBefore}
	err := eachDocument(bytes.NewReader(c.text), func(root *yaml.Node) {
		if err := checkExpansion(root, len(c.text)); err != nil {
			r.problems = append(r.problems, invalid(r.place(root), err.Error(), "write the object out plainly"))
			return
		}
		r.readDocument(root, typeMeta{})
	})
	if err != nil {
		r.problems = append(r.problems, explainSyntax(file, c, err))
	}
	return r.content
}

func eachDocument(text io.Reader, visit func(root *yaml.Node)) error {
	decoder := yaml.NewDecoder(text)
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		visit(resolve(document.Content[0]))
	}
}
