package translate

// nodeSet is a set that needs no memory of its own for up to two members, which is all that most nodes have for readers.
type nodeSet struct {
	few  [2]*node
	more map[*node]struct{}
}

// add reports whether the node is new to the set.
func (s *nodeSet) add(n *node) bool {
	if _, found := s.more[n]; found || s.few[0] == n || s.few[1] == n {
		return false
	}
	for i, member := range s.few {
		if member == nil {
			s.few[i] = n
			return true
		}
	}
	if s.more == nil {
		s.more = map[*node]struct{}{}
	}
	s.more[n] = struct{}{}
	return true
}

func (s *nodeSet) remove(n *node) {
	for i, member := range s.few {
		if member == n {
			s.few[i] = nil
		}
	}
	delete(s.more, n)
}

func (s *nodeSet) empty() bool { return s.few == [2]*node{} && len(s.more) == 0 }

func (s *nodeSet) all(yield func(*node) bool) {
	for _, member := range s.few {
		if member != nil && !yield(member) {
			return
		}
	}
	for member := range s.more {
		if !yield(member) {
			return
		}
	}
}
