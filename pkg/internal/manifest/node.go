package manifest

import (
	"iter"
	"slices"

	"go.yaml.in/yaml/v3"
)

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// entries yields a mapping's keys and values, weakest first: what "<<" merges
// in, then the mapping's own keys in their order.
func entries(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) { walkEntries(mapping, yield) }
}

func walkEntries(mapping *yaml.Node, yield func(key, value *yaml.Node) bool) bool {
	if mapping.Kind != yaml.MappingNode {
		return true
	}
	for i := 0; i < len(mapping.Content); i += 2 {
		for _, source := range slices.Backward(mergeSources(mapping.Content[i], mapping.Content[i+1])) {
			if !walkEntries(resolve(source), yield) {
				return false
			}
		}
	}
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := resolve(mapping.Content[i]), resolve(mapping.Content[i+1])
		if mergeSources(key, value) == nil && !yield(key, value) {
			return false
		}
	}
	return true
}

// mergeSources returns the mappings that an entry merges in, if it is a valid "<<".
func mergeSources(key, value *yaml.Node) []*yaml.Node {
	if key.Tag != "!!merge" {
		return nil
	}
	sources := []*yaml.Node{value}
	if list := resolve(value); list.Kind == yaml.SequenceNode {
		sources = list.Content
	}
	if slices.ContainsFunc(sources, func(n *yaml.Node) bool { return resolve(n).Kind != yaml.MappingNode }) {
		return nil
	}
	return sources
}

// lookup follows keys through nested mappings. What is absent has no Kind and no Value.
func lookup(node *yaml.Node, keys ...string) *yaml.Node {
	for _, name := range keys {
		found := &absent
		for key, value := range entries(node) {
			if key.Value == name && shapeOf(value) != shapeNull {
				found = value
			}
		}
		node = found
	}
	return node
}

var absent yaml.Node

// shape is the JSON type that a node has once kubectl has converted it.
type shape string

const (
	shapeNull    shape = "nothing"
	shapeText    shape = "text"
	shapeNumber  shape = "a number"
	shapeBoolean shape = "a boolean"
	shapeList    shape = "a list"
	shapeMapping shape = "a mapping"
)

func shapeOf(node *yaml.Node) shape {
	switch node.ShortTag() {
	case "!!null":
		return shapeNull
	case "!!int", "!!float":
		return shapeNumber
	case "!!bool":
		return shapeBoolean
	}
	switch {
	case node.Kind == yaml.MappingNode:
		return shapeMapping
	case node.Kind == yaml.SequenceNode:
		return shapeList
	case node.Style == 0 && len(node.Value) <= len("off") && slices.Contains(oldBooleans, node.Value):
		return shapeBoolean
	}
	return shapeText
}

// oldBooleans are booleans in YAML 1.1, which Kubernetes reads, and text in YAML 1.2.
var oldBooleans = []string{"y", "Y", "yes", "Yes", "YES", "n", "N", "no", "No", "NO", "on", "On", "ON", "off", "Off", "OFF"}
