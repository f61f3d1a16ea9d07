package v1alpha1

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestMaintenanceWindowNext(t *testing.T) {
	window := func(start string, length time.Duration, zone string, days ...string) MaintenanceWindow {
		return MaintenanceWindow{Days: days, Start: start, Duration: metav1.Duration{Duration: length}, TimeZone: zone}
	}
	// 7 January 2030 is a Monday, and Oslo's summer time begins on 31 March.
	for name, c := range map[string]struct {
		window    MaintenanceWindow
		now, want string
	}{
		"before":           {window("02:00", time.Hour, ""), "01-07 01:59", "01-07 02:00"},
		"as it opens":      {window("02:00", time.Hour, ""), "01-07 02:00", "01-07 02:00"},
		"as it closes":     {window("02:00", time.Hour, ""), "01-07 03:00", "01-08 02:00"},
		"past midnight":    {window("23:00", 3*time.Hour, "", "Sunday"), "01-07 01:00", "01-07 01:00"},
		"next week":        {window("02:00", time.Hour, "", "Monday"), "01-07 12:00", "01-14 02:00"},
		"for days":         {window("12:00", 167*time.Hour, "", "Monday"), "01-07 10:00", "01-07 10:00"},
		"the zone's day":   {window("08:00", time.Hour, "Asia/Tokyo", "Tuesday"), "01-07 12:00", "01-07 23:00"},
		"in winter":        {window("04:00", time.Hour, "Europe/Oslo"), "03-29 12:00", "03-30 03:00"},
		"in summer":        {window("04:00", time.Hour, "Europe/Oslo"), "03-30 12:00", "03-31 02:00"},
		"in the lost hour": {window("02:30", time.Hour, "Europe/Oslo"), "03-30 12:00", "03-31 01:30"},
	} {
		now, _ := time.Parse("2006-01-02 15:04", "2030-"+c.now)
		got, err := c.window.Next(t.Context(), now)
		if err != nil || got.UTC().Format("01-02 15:04") != c.want {
			t.Errorf("%s: got %v, %v; want %s", name, got.UTC(), err, c.want)
		}
	}
}

func TestRestartPolicyNamesEachMistake(t *testing.T) {
	if err := new(RestartPolicy).Validate(t.Context()); err != nil {
		t.Errorf("The defaults are refused: %v", err)
	}
	policy := RestartPolicy{
		MaxConcurrent: 101, Timeout: &metav1.Duration{},
		Window: &MaintenanceWindow{Days: []string{"Monday", "Tue"}, Start: "24:00", TimeZone: "Local"},
	}
	got := policy.Validate(t.Context()).Error()
	for _, field := range []string{"maxConcurrent", "timeout", "window.days[1]", "window.start", "window.duration", "window.timeZone"} {
		if !strings.Contains(got, field) {
			t.Errorf("%s is missing from:\n%s", field, got)
		}
	}
}
