package provision

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

func TestNamesAreValidAndDistinct(t *testing.T) {
	long := strings.Repeat("a.", 126)
	seen := map[string]string{"lintel-proxy": "the Ingress proxies"}
	for _, gateway := range []string{"proxy", "1", "a.b", "a-b", long + "x", long + "y"} {
		name := Name(gateway)
		// A pod's name adds its ReplicaSet's hash and five letters.
		if problems := validation.IsDNS1035Label(name + "-0123456789-abcde"); len(problems) > 0 || seen[name] != "" {
			t.Errorf("Name(%q) = %q: %v; also the name of %q", gateway, name, problems, seen[name])
		}
		seen[name] = gateway
	}
}

func TestAGatewayOverridesItsClass(t *testing.T) {
	class, err := ForClass(map[string]string{"replicas": "3", "service-type": "NodePort", "_example": "anything"})
	if err != nil {
		t.Fatal(err)
	}
	got, err := class.ForGateway(map[string]string{"replicas": "auto", "resources": "limits: {cpu: 2}", "external-traffic-policy": "Cluster\n"})
	if err != nil || got.Replicas != nil || got.ServiceType != corev1.ServiceTypeNodePort || got.TrafficPolicy != corev1.ServiceExternalTrafficPolicyCluster ||
		got.Resources.Limits.Cpu().Value() != 2 || len(got.Resources.Limits) != 1 {
		t.Errorf("ForGateway() = %+v, %v", got, err)
	}
	if *class.Replicas != 3 || class.Resources.Limits.Memory().IsZero() {
		t.Errorf("The class's parameters became %+v", class)
	}
	if shared, err := ForClass(map[string]string{sharedKey: "true"}); err != nil || !shared.Shared {
		t.Errorf("ForClass() = %+v, %v", shared, err)
	}
}

func TestWrongParametersNameTheirKey(t *testing.T) {
	shared, _ := ForClass(map[string]string{sharedKey: "true"})
	for _, test := range []struct {
		class      Parameters
		key, value string
		want       string
	}{
		{key: "replicas", value: "-1", want: "replicas: write a number"},
		{key: "replicas", value: "33", want: "replicas: write a number"},
		{key: "resources", value: "limit: {cpu: 1}", want: "resources: write requests and limits"},
		{key: "resources", value: "{requests: {cpu: 2}, limits: {cpu: 1}}", want: "request for cpu is above"},
		{key: "service-type", value: "ExternalName", want: "service-type: write one of"},
		{key: "image", value: "mine", want: "image: unknown key"},
		{key: sharedKey, value: "true", want: "only a GatewayClass"},
		{class: shared, key: "replicas", value: "1", want: "no proxies for the other keys"},
	} {
		if _, err := test.class.ForGateway(map[string]string{test.key: test.value}); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: %s: got %v, want %q", test.key, test.value, err, test.want)
		}
	}
}
