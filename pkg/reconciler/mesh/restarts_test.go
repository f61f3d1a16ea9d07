package mesh

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/restart"
)

func TestTheWindowGivesWayOnlyToACertainOutage(t *testing.T) {
	noon := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	evening := &v1alpha1.MaintenanceWindow{Start: "18:00", Duration: metav1.Duration{Duration: time.Hour}}
	for name, test := range map[string]struct {
		deadline time.Time
		window   *v1alpha1.MaintenanceWindow
		want     restart.Urgency
	}{
		"nothing expires":      {window: evening, want: restart.Routine},
		"after the window":     {deadline: noon.Add(7 * time.Hour), window: evening, want: restart.Routine},
		"before the window":    {deadline: noon.Add(5 * time.Hour), window: evening, want: restart.Pressing},
		"soon, with no window": {deadline: noon.Add(time.Second), want: restart.Routine},
		"the mesh is down":     {deadline: noon, want: restart.Emergency},
	} {
		if got := urgency(t.Context(), test.deadline, test.window, noon); got != test.want {
			t.Errorf("%s: %v; want %v", name, got, test.want)
		}
	}
}
