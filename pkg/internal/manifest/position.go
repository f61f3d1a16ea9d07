package manifest

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"lintel.dev/lintel/pkg/internal/finding"
)

// position records the line of a field and of all below it. It is kept in place
// of the YAML tree, which is several times larger.
type position struct {
	key      string // empty for the item of a list
	line     int32
	block    bool // the value is a block scalar, whose text starts on the next line
	children []position
}

// positionOf reads the lines of a tree. Aliases are not followed: their fields
// are reported where the alias stands.
func positionOf(node *yaml.Node, linesBefore int) position {
	p := position{line: int32(node.Line + linesBefore), block: node.Style&yaml.LiteralStyle != 0}
	switch node.Kind {
	case yaml.MappingNode:
		p.children = make([]position, len(node.Content)/2)
		for i := range p.children {
			key := node.Content[2*i]
			p.children[i] = positionOf(node.Content[2*i+1], linesBefore)
			p.children[i].key, p.children[i].line = key.Value, int32(key.Line+linesBefore)
		}
	case yaml.SequenceNode:
		p.children = make([]position, len(node.Content))
		for i, item := range node.Content {
			p.children[i] = positionOf(item, linesBefore)
		}
	default:
	}
	return p
}

// lineOf returns the line of a field, or of its nearest parent that is written
// down. within counts from 1 inside a value of several lines.
func (p position) lineOf(field finding.Field, within int) int {
	for _, step := range field.Steps() {
		child, ok := p.child(step)
		if !ok {
			return int(p.line)
		}
		p = child
	}
	if p.block {
		return int(p.line) + within
	}
	return int(p.line)
}

func (p position) child(name string) (position, bool) {
	// Backwards, because the last of two equal keys counts.
	for _, child := range slices.Backward(p.children) {
		if child.key == name {
			return child, true
		}
	}
	if name == "data" { // A Secret's key may have been written under stringData.
		return p.child("stringData")
	}
	if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(p.children) && p.children[i].key == "" {
		return p.children[i], true
	}
	return position{}, false
}
