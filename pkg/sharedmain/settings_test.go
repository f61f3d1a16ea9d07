package sharedmain

import (
	"strings"
	"testing"
	"time"

	"go.uber.org/zap/zapcore"
	corev1 "k8s.io/api/core/v1"
)

type data = map[string]string

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("Got the error %v, want one with %q", err, want)
	}
}

func TestLogLevelFollowsTheConfigMap(t *testing.T) {
	log, err := newProcessLog("controller", true)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		data data
		want zapcore.Level
	}{
		{data{zapConfigKey: `{"level": "warn"}`, "loglevel.webhook": "error"}, zapcore.WarnLevel},
		{data{zapConfigKey: `{"level": "warn"}`, "loglevel.controller": "error"}, zapcore.ErrorLevel},
		{data{"loglevel.controller": "loud"}, zapcore.ErrorLevel},
		{data{zapConfigKey: `{"encoding": "console"}`, "loglevel.controller": ""}, zapcore.DebugLevel},
	} {
		log.observe(&corev1.ConfigMap{Data: step.data})
		if got := log.logger.Level(); got != step.want {
			t.Errorf("After %v the level is %v, want %v", step.data, got, step.want)
		}
	}
}

func TestParseLoggingReportsEveryKey(t *testing.T) {
	_, err := ParseLogging(&corev1.ConfigMap{Data: data{zapConfigKey: `{"encoding": "xml"}`, "loglevel.proxy": "loud"}})
	expectError(t, err, `zap-logger-config: unknown encoding "xml"`)
	expectError(t, err, `loglevel.proxy: unknown level "loud"`)
	_, err = ParseLogging(&corev1.ConfigMap{Data: data{zapConfigKey: "level: debug"}})
	expectError(t, err, "JSON")
}

func TestParseElection(t *testing.T) {
	const s = time.Second
	for _, tc := range []struct {
		data data
		want [3]time.Duration
	}{
		{nil, [3]time.Duration{30 * s, 20 * s, 2 * s}},
		{data{"lease-duration": "3s"}, [3]time.Duration{3 * s, 2 * s, s / 2}},
		{data{"leaseDuration": "60s", "renew-deadline": "40s", "retry-period": "10s"}, [3]time.Duration{60 * s, 40 * s, 10 * s}},
	} {
		config, err := parseElection(tc.data, 30*s)
		if err != nil || [3]time.Duration{config.LeaseDuration, config.RenewDeadline, config.RetryPeriod} != tc.want {
			t.Errorf("parseElection(%v) = %+v, %v; want %v", tc.data, config, err, tc.want)
		}
	}
	for want, bad := range map[string]data{
		"lease-duration": {"lease-duration": "500ms"},
		"renew-deadline": {"lease-duration": "10s", "renew-deadline": "10s"},
		"retry-period":   {"retry-period": "9s"},
		"buckets":        {"buckets": "0"},
	} {
		_, err := ParseElection(&corev1.ConfigMap{Data: bad})
		expectError(t, err, want)
	}
}

func TestCheckVersion(t *testing.T) {
	for server, supported := range map[string]bool{"v1.29.9": false, "v1.30.0-eks-036c24b": true, "v1.34.1+k3s1": true, "unknown": false} {
		if err := checkVersion(server); (err == nil) != supported {
			t.Errorf("checkVersion(%q) = %v", server, err)
		}
	}
	t.Setenv("KUBERNETES_MIN_VERSION", "1.29")
	if err := checkVersion("v1.29.9"); err != nil {
		t.Errorf("With the minimum lowered: %v", err)
	}
}
