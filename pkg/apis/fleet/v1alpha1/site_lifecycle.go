package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The conditions of a Site.
const (
	// SiteJoined is true from the agent's first heartbeat until the site is revoked.
	SiteJoined = "Joined"
	// SiteReady is true while heartbeats arrive and tell of no problem.
	SiteReady = "Ready"
)

// IsMember reports whether the site has joined and is still welcome. It may be offline.
func (s *Site) IsMember() bool {
	return s.IsWelcome() && meta.IsStatusConditionTrue(s.Status.Conditions, SiteJoined)
}

// IsWelcome reports whether the site is neither revoked nor being deleted.
func (s *Site) IsWelcome() bool { return !s.Spec.Revoked && s.DeletionTimestamp == nil }

// IsOnline reports whether the site is a member whose agent is heard from, and reaches its own cluster.
func (s *Site) IsOnline() bool {
	return s.IsMember() && meta.IsStatusConditionTrue(s.Status.Conditions, SiteReady)
}

// MarkWaiting says that no agent has been heard from yet.
func (s *Site) MarkWaiting() {
	const reason, message = "WaitingForAgent", "apply the output of `lintel fleet token` at the site"
	s.mark(SiteJoined, metav1.ConditionFalse, reason, message)
	s.mark(SiteReady, metav1.ConditionUnknown, reason, message)
}

// MarkUnprepared says that the hub cannot give the site its namespace or rights.
func (s *Site) MarkUnprepared(err error) {
	s.mark(SiteReady, metav1.ConditionFalse, "Unprepared", err.Error())
}

// MarkHeard records a heartbeat, and the problem that it told of, if any.
func (s *Site) MarkHeard(problem string) {
	s.mark(SiteJoined, metav1.ConditionTrue, "Joined", "")
	if problem != "" {
		s.mark(SiteReady, metav1.ConditionFalse, "ClusterUnreachable", problem)
		return
	}
	s.mark(SiteReady, metav1.ConditionTrue, "Online", "")
}

// MarkSilent says that heartbeats have stopped.
func (s *Site) MarkSilent() {
	s.mark(SiteReady, metav1.ConditionUnknown, "Silent", "the agent's heartbeats have stopped; the site may well be serving")
}

// MarkRevoked says that the site's rights are gone.
func (s *Site) MarkRevoked() {
	const reason, message = "Revoked", "`lintel fleet token` lets the site join anew"
	s.Status.Namespace, s.Status.PublicKey = "", nil
	s.mark(SiteJoined, metav1.ConditionFalse, reason, message)
	s.mark(SiteReady, metav1.ConditionFalse, reason, message)
}

func (s *Site) mark(condition string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&s.Status.Conditions, metav1.Condition{
		Type: condition, Status: status, Reason: reason, Message: message, ObservedGeneration: s.Generation,
	})
}
