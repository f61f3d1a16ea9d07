//go:build linux && suite

package cluster_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/cluster"
	"lintel.dev/lintel/test/program"
)

// checkedEstate has an ingress-nginx with a class and a ConfigMap of its own,
// an auditor who may only read, and a tenant who may read one namespace.
const checkedEstate = `---
{apiVersion: v1, kind: Namespace, metadata: {name: edge}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: edge, name: old}
spec:
  replicas: 0
  selector: {matchLabels: {app: old}}
  template:
    metadata: {labels: {app: old}}
    spec:
      containers:
      - name: controller
        image: registry.example/ingress-nginx/controller:v1.15.1
        args: [/nginx-ingress-controller, --controller-class=example.com/old, "--configmap=$(POD_NAMESPACE)/settings"]
        env: [{name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: public}, spec: {controller: example.com/old}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: edge, name: settings}, data: {allow-snippet-annotations: "true", annotations-risk-level: Critical}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: web}, spec: {ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: users}, stringData: {auth: "user:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g="}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: guarded
  annotations:
    nginx.ingress.kubernetes.io/auth-type: basic
    nginx.ingress.kubernetes.io/auth-secret: users
    nginx.ingress.kubernetes.io/configuration-snippet: 'more_set_headers "X-Team: shop";'
spec:
  ingressClassName: public
  rules: [{host: shop.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: shop, name: scripted, annotations: {nginx.ingress.kubernetes.io/server-snippet: "js_import app.js;"}}
spec:
  ingressClassName: public
  rules: [{host: js.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: edge, name: auditor}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: tenant}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lister}
rules:
- {apiGroups: ["", apps, networking.k8s.io, discovery.k8s.io], verbs: [list],
   resources: [ingresses, ingressclasses, services, endpointslices, namespaces, deployments, daemonsets]}
- {apiGroups: [""], verbs: [get], resources: [configmaps]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: auditor},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lister}, subjects: [{kind: ServiceAccount, namespace: edge, name: auditor}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: shop, name: tenant},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lister}, subjects: [{kind: ServiceAccount, namespace: shop, name: tenant}]}
`

func TestCheckReadsALiveCluster(t *testing.T) {
	c := cluster.Start(t)
	c.Apply(t, checkedEstate)
	// The other kinds' CRDs stay missing, as they are in most clusters.
	module := strings.TrimSpace(program.Run(t, exec.Command("go", "list", "-mod=readonly", "-m", "-f={{.Dir}}", "sigs.k8s.io/gateway-api")))
	for _, plural := range []string{"gatewayclasses", "gateways", "httproutes"} {
		c.MustKubectl(t, "create", "--filename="+filepath.Join(module, "config/crd/standard/gateway.networking.k8s.io_"+plural+".yaml"))
	}
	c.MustKubectl(t, "wait", "--for=condition=Established", "--timeout=2m", "customresourcedefinitions", "--all")
	c.Apply(t, gatewayObjects)
	await.Until(t, "the roles to take effect", func() error {
		_, err := c.Kubectl("", "auth", "can-i", "list", "ingresses", "--namespace=shop", "--as=system:serviceaccount:shop:tenant")
		return err
	})
	versions := func() string {
		return c.MustKubectl(t, "get", "ingresses,secrets,events", "--namespace=shop", "--output=jsonpath={.items[*].metadata.resourceVersion}")
	}
	before := versions()
	auditor, tenant := c.KubeconfigFor(t, "edge", "auditor"), c.KubeconfigFor(t, "shop", "tenant")
	dump := c.MustKubectl(t, "get", "ingresses,ingressclasses,services,secrets,configmaps,deployments,gatewayclasses,gateways,httproutes", "--all-namespaces", "--output=yaml")

	const verdicts = "2 Ingresses: 1 same, 0 differing, 1 refused"
	const gatewayAPI = "Gateway API: 3 served, 0 refused"
	for name, tc := range map[string]struct {
		args   string
		status int
		want   []string
	}{
		"an administrator": {"check --kubeconfig " + c.Kubeconfig, 1, []string{"Deployment edge/old v1.15.1", "ConfigMap: edge/settings", "js_import", verdicts, gatewayAPI}},
		"kubectl's output": {"check -f -", 1, []string{"Deployment edge/old v1.15.1", "js_import", verdicts, gatewayAPI}},
		"no Secrets":       {"check --kubeconfig " + auditor, 1, []string{"you may not read it", verdicts}},
		"one namespace":    {"check --ingress-class public -n shop --kubeconfig " + tenant, 1, []string{"only in namespace shop", "Checked 2 Ingresses"}},
		"no rights":        {"check --kubeconfig " + tenant, 2, []string{"forbidden", "--namespace"}},
		"explain":          {"explain http://shop.test/ --kubeconfig " + c.Kubeconfig, 0, []string{"in Ingress shop/guarded", "503", "X-Team: shop"}},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command(program.Build(t, "./cmd/lintel"), strings.Fields(tc.args)...)
			cmd.Stdin = strings.NewReader(dump)
			out, err := cmd.CombinedOutput()
			if cmd.ProcessState.ExitCode() != tc.status {
				t.Errorf("Got %v, want status %d", err, tc.status)
			}
			for _, want := range tc.want {
				if !strings.Contains(string(out), want) {
					t.Errorf("Missing %q in:\n%s", want, out)
				}
			}
		})
	}
	if after := versions(); after != before {
		t.Errorf("Something was written: the versions went from %s to %s", before, after)
	}
}
