package mesh

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/restart"
	"lintel.dev/lintel/pkg/internal/rotation"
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

func TestARotationThatWaitsLetsNoWebhookExpire(t *testing.T) {
	expiry := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	identity, injector := rotation.Pod{Key: "identity", Component: linkerd.Identity}, rotation.Pod{Key: "injector", Component: linkerd.Injector}
	p := &pass{
		identityRestart: rotation.Restart{Pods: []rotation.Pod{identity}, Goal: "Dropping"},
		webhookRestart:  rotation.Restart{Pods: []rotation.Pod{injector}, Goal: "webhooks", Deadline: expiry},
	}
	want := []rotation.Restart{{Pods: []rotation.Pod{identity, injector}, Goal: "Dropping", Deadline: expiry}}
	if diff := cmp.Diff(want, p.wantedRestarts()); diff != "" {
		t.Errorf("Restarts (-want, +got):\n%s", diff)
	}
}
