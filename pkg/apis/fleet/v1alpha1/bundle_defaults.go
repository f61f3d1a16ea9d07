package v1alpha1

import (
	"cmp"
	"context"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RestWave names the wave of the sites that no other takes.
const RestWave = "rest"

// SetDefaults fills in what the fields' comments promise. It implements apis.Defaultable.
func (b *Bundle) SetDefaults(context.Context) {
	b.Spec.HistoryLimit = cmp.Or(b.Spec.HistoryLimit, new(int32(10)))
	r := &b.Spec.Rollout
	r.Soak = cmp.Or(r.Soak, &metav1.Duration{Duration: time.Minute})
	r.Deadline = cmp.Or(r.Deadline, &metav1.Duration{Duration: 5 * time.Minute})
	r.MinRequests = cmp.Or(r.MinRequests, new(int64(50)))
	r.MaxErrorIncrease = cmp.Or(r.MaxErrorIncrease, new(int32(2)))
	r.WithoutProof = cmp.Or(r.WithoutProof, WaitForProof)
	for i := range r.Waves {
		// Its soak stays unset, so that it follows a later change of the rollout's.
		r.Waves[i].Name = r.Waves[i].name(i)
	}
}

func (w Wave) name(index int) string { return cmp.Or(w.Name, "wave-"+strconv.Itoa(index+1)) }
