package nginx_test

import (
	"slices"
	"testing"

	common "go.opentelemetry.io/proto/otlp/common/v1"
)

func TestSnippetsAddToSpansAndTurnThemOff(t *testing.T) {
	s, receiver := tracedSite(t,
		Values{"allow-snippet-annotations": "true", "annotations-risk-level": "Critical"},
		Values{"configuration-snippet": "opentelemetry_attribute shoe.size $arg_size;"})
	s.Ingress("quiet", Values{"configuration-snippet": "opentelemetry off;"}, "quiet.test Prefix / web")
	s.Through("http://quiet.test/", sampledTrace)
	s.Through("http://shop.test/shoes?size=4", sampledTrace)

	spans := receiver.atExit(s)
	if len(spans) != 1 || !slices.ContainsFunc(spans[0].GetAttributes(), func(a *common.KeyValue) bool {
		return a.GetKey() == "shoe.size" && a.GetValue().GetStringValue() == "4"
	}) {
		t.Errorf("the spans are %v", spans)
	}
}
