package rollout

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

type wave struct {
	// status points into the Plan, unless the wave was added after the rollout had ended.
	status  *v1alpha1.WaveStatus
	check   v1alpha1.Check
	members []*member
}

// formWaves deals the sites out afresh, so that those that joined or were
// relabelled find their place. A wave keeps its progress by its name.
func (d *decision) formWaves() {
	policy := &d.Bundle.Spec.Rollout
	declared := slices.Clone(policy.Waves)
	if n := len(declared); n == 0 || declared[n-1].Percent == nil || *declared[n-1].Percent < 100 {
		declared = append(declared, v1alpha1.Wave{Name: v1alpha1.RestWave, Selector: &metav1.LabelSelector{}})
	}

	left := d.drawingOrder()
	total, dealt := d.countPresent(left), 0
	statuses := make([]v1alpha1.WaveStatus, len(declared))
	for i, spec := range declared {
		w := &wave{status: &statuses[i], check: v1alpha1.Check{
			Soak: *cmp.Or(spec.Soak, policy.Soak), Deadline: *policy.Deadline, MinRequests: *policy.MinRequests, MaxErrorIncrease: *policy.MaxErrorIncrease,
		}}
		switch at := slices.IndexFunc(d.Status.Waves, func(w v1alpha1.WaveStatus) bool { return w.Name == spec.Name }); {
		case at < 0:
			statuses[i] = v1alpha1.WaveStatus{Name: spec.Name, State: v1alpha1.WavePending}
		case d.progressing():
			statuses[i] = d.Status.Waves[at]
		default:
			w.status = &d.Status.Waves[at]
		}
		takes := taker(spec, total)
		left = slices.DeleteFunc(left, func(m *member) bool {
			if !takes(m, dealt) {
				return false
			}
			m.wave, w.members = w, append(w.members, m)
			if d.present(m) {
				dealt++
			}
			return true
		})
		d.waves = append(d.waves, w)
	}
	if d.progressing() {
		d.Status.Waves = statuses
	}
}

// taker returns whether a wave takes a site, given how many present sites have their wave.
func taker(spec v1alpha1.Wave, total int) func(m *member, dealt int) bool {
	if spec.Percent != nil {
		percent := int(*spec.Percent)
		return func(_ *member, dealt int) bool { return percent == 100 || dealt*100 < percent*total }
	}
	selector, err := metav1.LabelSelectorAsSelector(spec.Selector)
	return func(m *member, _ int) bool { return err == nil && selector.Matches(labels.Set(m.Labels)) }
}

// drawingOrder shuffles the selected sites, the same way for every revision, so that a share is a sample and not the start of the alphabet.
func (d *decision) drawingOrder() []*member {
	var selected []*member
	lots := map[*member][]byte{}
	for _, m := range d.members {
		if m.target.Selected {
			lot := sha256.Sum256([]byte(d.Bundle.Name + "/" + m.Name))
			selected, lots[m] = append(selected, m), lot[:]
		}
	}
	slices.SortFunc(selected, func(a, b *member) int { return bytes.Compare(lots[a], lots[b]) })
	return selected
}

// present reports whether a site counts towards a share. One that went silent
// with the target still does: a change that cuts sites off must not draw in one after another.
func (d *decision) present(m *member) bool {
	return m.assigned() == d.Target || m.Online && m.target.Fault == "" && m.Obstacle == ""
}

func (d *decision) countPresent(members []*member) (count int) {
	for _, m := range members {
		if d.present(m) {
			count++
		}
	}
	return count
}
