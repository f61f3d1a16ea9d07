package v1alpha1

import (
	"context"
	"fmt"
	"slices"
	"time"
	_ "time/tzdata" // An image may have no time zones of its own.

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/apis"
)

// MostConcurrentRestarts bounds RestartPolicy.MaxConcurrent.
const MostConcurrentRestarts = 100

// RestartPolicy paces the restarts of workloads, by rotation and by WorkloadInjections together.
type RestartPolicy struct {
	// MaxConcurrent is how many workloads restart at once. The default is 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	MaxConcurrent int32 `json:"maxConcurrent,omitempty"`
	// Window is when restarts may begin. The default is at any time.
	Window *MaintenanceWindow `json:"window,omitempty"`
	// Timeout is how long a restart may go without progress. Its workload is then
	// named as stuck, and the next one gets its turn. The default is 10m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$`
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}

// Limit is MaxConcurrent, or its default.
func (p *RestartPolicy) Limit() int { return max(1, int(p.MaxConcurrent)) }

// Patience is Timeout, or its default.
func (p *RestartPolicy) Patience() time.Duration {
	if p.Timeout == nil {
		return 10 * time.Minute
	}
	return p.Timeout.Duration
}

// Validate reports every mistake in the policy.
func (p *RestartPolicy) Validate(ctx context.Context) (errs *apis.FieldError) {
	if p.MaxConcurrent < 0 || p.MaxConcurrent > MostConcurrentRestarts {
		errs = apis.ErrOutOfBoundsValue(p.MaxConcurrent, 1, MostConcurrentRestarts, "maxConcurrent")
	}
	if patience := p.Patience(); patience < time.Second || patience > 24*time.Hour {
		errs = errs.Also(apis.ErrOutOfBoundsValue(patience, "1s", "24h", "timeout"))
	}
	if p.Window != nil {
		errs = errs.Also(p.Window.Validate(ctx).ViaField("window"))
	}
	return errs
}

// MaintenanceWindow is a time of day, on some days of the week.
type MaintenanceWindow struct {
	// Days are those on which the window opens. The default is every day.
	// +kubebuilder:validation:MaxItems=7
	// +kubebuilder:validation:items:Enum=Monday;Tuesday;Wednesday;Thursday;Friday;Saturday;Sunday
	Days []string `json:"days,omitempty"`
	// Start is when it opens, such as "02:30".
	// +kubebuilder:validation:Pattern=`^([01][0-9]|2[0-3]):[0-5][0-9]$`
	Start string `json:"start"`
	// Duration is how long it stays open, from 1m to 168h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$`
	Duration metav1.Duration `json:"duration"`
	// TimeZone is a name such as Europe/Oslo. The default is UTC.
	TimeZone string `json:"timeZone,omitempty"`
}

const (
	timeOfDay  = "15:04"
	daysInWeek = 7
)

// Validate reports every mistake in the window.
func (w *MaintenanceWindow) Validate(context.Context) (errs *apis.FieldError) {
	for i, day := range w.Days {
		if !isWeekday(day) {
			errs = errs.Also(apis.ErrInvalidValue(day, apis.CurrentField, "use a day's whole name, such as Monday").ViaFieldIndex("days", i))
		}
	}
	if _, err := time.Parse(timeOfDay, w.Start); err != nil {
		errs = errs.Also(apis.ErrInvalidValue(w.Start, "start", `use hours and minutes, such as "02:30"`))
	}
	if length := w.Duration.Duration; length < time.Minute || length > daysInWeek*24*time.Hour {
		errs = errs.Also(apis.ErrOutOfBoundsValue(length, "1m", "168h", "duration"))
	}
	if _, err := time.LoadLocation(w.TimeZone); err != nil || w.TimeZone == "Local" {
		errs = errs.Also(apis.ErrInvalidValue(w.TimeZone, "timeZone", "use a name from the IANA database, such as Europe/Oslo"))
	}
	return errs
}

func isWeekday(name string) bool {
	for day := range time.Weekday(daysInWeek) {
		if day.String() == name {
			return true
		}
	}
	return false
}

// Next returns the first moment, from now on, at which the window is open.
func (w *MaintenanceWindow) Next(ctx context.Context, now time.Time) (time.Time, error) {
	if err := w.Validate(ctx); err != nil {
		return time.Time{}, err
	}
	start, _ := time.Parse(timeOfDay, w.Start) // Both were validated.
	zone, _ := time.LoadLocation(w.TimeZone)
	year, month, today := now.In(zone).Date()
	for day := today - daysInWeek; ; day++ {
		// Noon tells the weekday, since a change of the clocks may skip midnight.
		weekday := time.Date(year, month, day, 12, 0, 0, 0, zone).Weekday()
		opens := time.Date(year, month, day, start.Hour(), start.Minute(), 0, 0, zone)
		switch {
		case len(w.Days) > 0 && !slices.Contains(w.Days, weekday.String()):
		case opens.After(now):
			return opens, nil
		case now.Before(opens.Add(w.Duration.Duration)):
			return now, nil
		}
	}
}

// WorkloadState says where the restart of one workload stands.
type WorkloadState struct {
	Kind      string         `json:"kind"`
	Namespace string         `json:"namespace"`
	Name      string         `json:"name"`
	Reason    WorkloadReason `json:"reason"`
	// Message explains the reason, and gives the fix if one is needed.
	Message string `json:"message"`
}

func (s WorkloadState) String() string {
	return fmt.Sprintf("%s %s/%s: %s", s.Kind, s.Namespace, s.Name, s.Message)
}

// WorkloadReason says why a workload still has pods that should be replaced.
type WorkloadReason string

// These reasons pass by themselves.
const (
	WorkloadRestarting    WorkloadReason = "Restarting"
	WorkloadQueued        WorkloadReason = "Queued"
	WorkloadOutsideWindow WorkloadReason = "OutsideWindow"
	WorkloadBackingOff    WorkloadReason = "BackingOff"
	WorkloadHeld          WorkloadReason = "Held"
)

// These reasons may need a person.
const (
	WorkloadBarePod          WorkloadReason = "BarePod"
	WorkloadJob              WorkloadReason = "Job"
	WorkloadUnknownOwner     WorkloadReason = "UnknownOwner"
	WorkloadPaused           WorkloadReason = "Paused"
	WorkloadOnDelete         WorkloadReason = "OnDelete"
	WorkloadPartitioned      WorkloadReason = "Partitioned"
	WorkloadHandInjected     WorkloadReason = "HandInjected"
	WorkloadStuckRollout     WorkloadReason = "StuckRollout"
	WorkloadDisruptionBudget WorkloadReason = "DisruptionBudget"
	WorkloadNewPodRefused    WorkloadReason = "NewPodRefused"
	WorkloadRestartRefused   WorkloadReason = "RestartRefused"
	WorkloadNotInjected      WorkloadReason = "NotInjected"
	WorkloadGaveUp           WorkloadReason = "GaveUp"
)

// Blocks reports whether waiting may not be enough.
func (r WorkloadReason) Blocks() bool {
	return !slices.Contains([]WorkloadReason{WorkloadRestarting, WorkloadQueued, WorkloadOutsideWindow, WorkloadBackingOff, WorkloadHeld}, r)
}
