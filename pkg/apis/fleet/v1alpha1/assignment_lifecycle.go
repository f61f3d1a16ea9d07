package v1alpha1

// The reasons of a request that is on its way, however slowly.
const (
	AssignmentAborted = "Aborted"
	AssignmentWaiting = "Waiting"
)

// IsStuck reports whether something bars the request that the site can neither mend nor count as its failure.
func (s *AssignmentStatus) IsStuck() bool {
	return s.Phase == AssignmentApplying && s.Reason != "" && s.Reason != AssignmentAborted && s.Reason != AssignmentWaiting
}
