package nginx_test

import (
	"net/http"
	"testing"
)

func TestRoutePolicyReachesTheLocationsOfASnippet(t *testing.T) {
	s := echoSite(t, []string{"web"})
	s.Configure(Values{"allow-snippet-annotations": "true", "annotations-risk-level": "Critical"})
	s.Ingress("shop", Values{"server-snippet": "location /own { return 204; }"}, "shop.test Prefix / web")
	s.WantStatus(http.StatusNoContent, "http://shop.test/own")
	s.Load(`
apiVersion: edge.lintel.dev/v1alpha1
kind: RoutePolicy
metadata: {name: sets-nothing}
spec: {targetRefs: [{group: networking.k8s.io, kind: Ingress, name: shop}]}`)
	s.WantStatus(http.StatusServiceUnavailable, "http://shop.test/")
	s.WantStatus(http.StatusServiceUnavailable, "http://shop.test/own")
}
