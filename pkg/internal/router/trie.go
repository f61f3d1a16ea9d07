package router

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// node is a radix tree of text in lower case. It only narrows the search: each
// rule that it offers is still checked.
type node struct {
	text     string
	rules    []int
	children []*node
}

func (n *node) child(first byte) *node {
	for _, child := range n.children {
		if child.text[0] == first {
			return child
		}
	}
	return nil
}

func (n *node) insert(text string, rule int) {
	for text != "" {
		child := n.child(text[0])
		if child == nil {
			child = &node{text: text}
			n.children = append(n.children, child)
		}
		shared := 0
		for shared < min(len(text), len(child.text)) && text[shared] == child.text[shared] {
			shared++
		}
		if shared < len(child.text) {
			tail := &node{text: child.text[shared:], rules: child.rules, children: child.children}
			*child = node{text: child.text[:shared], children: []*node{tail}}
		}
		n, text = child, text[shared:]
	}
	n.rules = append(n.rules, rule)
}

// collect appends the rules under every text that path starts with.
func (n *node) collect(rules []int, path []byte) []int {
	for {
		rules = append(rules, n.rules...)
		if len(path) == 0 {
			return rules
		}
		if n = n.child(fold(path[0])); n == nil || len(path) < len(n.text) {
			return rules
		}
		for i := range len(n.text) {
			if fold(path[i]) != n.text[i] {
				return rules
			}
		}
		path = path[len(n.text):]
	}
}

func fold(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b + 'a' - 'A'
	}
	return b
}

func foldString(text string) string {
	folded := []byte(text)
	for i, b := range folded {
		folded[i] = fold(b)
	}
	return string(folded)
}

// literalStart returns ASCII text that every match of an anchored pattern starts
// with, letter case aside. It is empty where that is not plain to see.
func literalStart(source string) string {
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil || parsed.Op != syntax.OpConcat || parsed.Sub[0].Op != syntax.OpBeginText {
		return ""
	}
	first := parsed.Sub[1]
	for first.Op == syntax.OpCapture || first.Op == syntax.OpConcat {
		first = first.Sub[0]
	}
	if first.Op != syntax.OpLiteral {
		return ""
	}
	letters := first.Rune
	if end := slices.IndexFunc(letters, func(r rune) bool { return r >= utf8.RuneSelf }); end >= 0 {
		letters = letters[:end]
	}
	return string(letters)
}
