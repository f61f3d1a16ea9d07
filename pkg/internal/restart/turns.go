package restart

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
)

const (
	turnsLease      = "lintel-trust-restarts"
	turnsAnnotation = "trust.lintel.dev/restarting"
	// A turn whose restart has not shown after this long was taken just before a crash.
	unusedTurnLasts = 30 * time.Second
)

// turns are the restarts under way. They are kept on one Lease, which is written before
// each restart and only if it is unchanged, so that no two callers take the last turn.
type turns struct {
	pass  *pass
	lease *coordinationv1.Lease
	taken []turn
}

type storedTurns struct {
	Version int    `json:"version"`
	Turns   []turn `json:"turns"`
}

type turn struct {
	Workload key       `json:"workload"`
	Since    time.Time `json:"since"`

	holder *workload
}

func (p *pass) readTurns(ctx context.Context) (*turns, error) {
	lease, err := p.client.CoordinationV1().Leases(p.home).Get(ctx, turnsLease, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		lease, err = p.client.CoordinationV1().Leases(p.home).Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: turnsLease}}, metav1.CreateOptions{})
	}
	if err != nil {
		return nil, err
	}
	var stored storedTurns
	_ = json.Unmarshal([]byte(lease.Annotations[turnsAnnotation]), &stored) // What cannot be read is replaced.
	t := &turns{pass: p, lease: lease}
	for _, taken := range stored.Turns {
		if taken.holder = p.load(taken.Workload); p.lasts(taken) {
			t.taken = append(t.taken, taken)
		}
	}
	return t, nil
}

// lasts ends a turn when its workload is whole again, or is stuck and must not hold up the others.
func (p *pass) lasts(t turn) bool {
	w := t.holder
	if w.meta == nil {
		return false
	}
	if readHistory(w.meta).latest().Before(t.Since) {
		return p.at.Sub(t.Since).Abs() < unusedTurnLasts
	}
	pods := p.count(w)
	busy := w.unobserved || w.rolling || pods.evicting || !w.whole(pods)
	return busy && !w.stuck(pods, p.at, p.Policy.Patience())
}

func (t *turns) others(w *workload) []turn {
	return slices.DeleteFunc(slices.Clone(t.taken), func(taken turn) bool { return taken.Workload == w.key })
}

// mayStart also keeps apart workloads under one budget, each of which would count on all that it allows.
func (t *turns) mayStart(w *workload) bool {
	if t.pass.Urgency == Emergency {
		return true
	}
	others := t.others(w)
	return len(others) < t.pass.Policy.Limit() && !slices.ContainsFunc(others, func(other turn) bool { return t.pass.shareBudget(w, other.holder) })
}

func (t *turns) take(ctx context.Context, w *workload) error {
	// An emergency knows no limit, but an annotation does. This many keep every routine restart waiting.
	others := t.others(w)
	others = others[max(0, len(others)-v1alpha1.MostConcurrentRestarts):]
	return t.store(ctx, append(others, turn{Workload: w.key, Since: t.pass.at.UTC(), holder: w}))
}

func (t *turns) store(ctx context.Context, taken []turn) error {
	text, err := json.Marshal(storedTurns{Version: formatVersion, Turns: taken})
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&t.lease.ObjectMeta, turnsAnnotation, string(text))
	lease, err := t.pass.client.CoordinationV1().Leases(t.pass.home).Update(ctx, t.lease, metav1.UpdateOptions{})
	if err == nil {
		t.lease, t.taken = lease, taken
	}
	return err
}
