package manifest

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxFileBytes bounds one file, or standard input.
	MaxFileBytes = 128 << 20
	// maxNesting bounds a document's depth, with its aliases followed.
	maxNesting = 200
	// maxExpansion bounds how many times its own size a document may reach through aliases.
	maxExpansion = 100
)

// checkExpansion refuses alias bombs and cycles, so that decoding needs no guard of its own.
func checkExpansion(root *yaml.Node, textBytes int) error {
	budget := maxExpansion * textBytes
	var visit func(node *yaml.Node, depth int) error
	visit = func(node *yaml.Node, depth int) error {
		if depth > maxNesting {
			return fmt.Errorf("the document is nested more than %d levels deep", maxNesting)
		}
		if budget -= 1 + len(node.Value); budget < 0 {
			return fmt.Errorf("aliases expand the document to more than %d times its size", maxExpansion)
		}
		for _, child := range node.Content {
			if err := visit(resolve(child), depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	return visit(root, 0)
}
