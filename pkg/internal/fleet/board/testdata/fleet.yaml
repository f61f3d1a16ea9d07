apiVersion: fleet.lintel.dev/v1alpha1
kind: Bundle
metadata: {name: storefront, generation: 2}
status:
  observedGeneration: 2
  revision: 2
  goodRevision: 1
  phase: RolledBack
  failure: "errors rose in wave canary"
  sites: {selected: 2, updated: 1, failed: 0, offline: 1}
  conditions:
    - {type: Ready, status: "False", reason: RolledBack, message: "revision 2 was rolled back to revision 1: errors rose in wave canary"}
  waves:
    - name: canary
      state: Failed
      sites: {selected: 2, updated: 2}
      verdict: ErrorsRose
      before: {requests: 900}
      after: {requests: 60, notFound: 30}
    - {name: rest, state: Pending}
---
apiVersion: fleet.lintel.dev/v1alpha1
kind: Bundle
metadata: {name: tills, generation: 3}
spec: {paused: true}
status:
  observedGeneration: 2
  revision: 1
  goodRevision: 1
  phase: Complete
  conditions:
    - {type: Ready, status: "True", reason: Complete, message: "1 of 1 sites serve revision 1"}
    - {type: Proven, status: "False", reason: TooFewRequests, message: "too few requests are no proof: wave rest had no requests"}
---
apiVersion: fleet.lintel.dev/v1alpha1
kind: BundleRevision
metadata: {name: storefront-1, creationTimestamp: "2026-03-01T09:00:00Z", labels: {fleet.lintel.dev/outcome: Complete}}
spec: {bundle: storefront, number: 1}
---
apiVersion: fleet.lintel.dev/v1alpha1
kind: BundleRevision
metadata: {name: storefront-2, creationTimestamp: "2026-03-02T09:00:00Z", labels: {fleet.lintel.dev/outcome: RolledBack}}
spec: {bundle: storefront, number: 2}
---
apiVersion: fleet.lintel.dev/v1alpha1
kind: BundleRevision
metadata: {name: tills-1}
spec: {bundle: tills, number: 1}
---
apiVersion: fleet.lintel.dev/v1alpha1
kind: Site
metadata: {name: shop-1, uid: "11111111", labels: {canary: "true"}}
status:
  conditions: [{type: Joined, status: "True"}, {type: Ready, status: "True", reason: Online}]
  report:
    state: Degraded
    kubernetesVersion: v1.34.1
    # What a site writes must not reach a terminal as it is.
    agentVersion: "v1\e[2J"
    featureGates: HTTP3=true
    controllers: [{name: controller-a, version: v1, leader: true, synced: true}, {name: controller-b, version: v1}]
    proxies: [{name: proxy-a, version: v1, state: Behind, rejected: 2}, {name: proxy-b, gateway: shop/edge, version: v1, state: InSync}]
    proxiesTotal: 3
    proxiesInSync: 2
    objects: [{kind: Ingress, count: 4}, {kind: HTTPRoute, count: 1}]
    objectsWithFindings: 1
    certificate: {secret: shop/tls, notAfter: "2026-06-01T00:00:00Z"}
---
apiVersion: fleet.lintel.dev/v1alpha1
kind: Site
metadata: {name: shop-2, uid: "22222222", labels: {canary: "true"}}
status:
  conditions: [{type: Joined, status: "True"}, {type: Ready, status: Unknown, reason: Silent}]
---
apiVersion: fleet.lintel.dev/v1alpha1
kind: Site
metadata: {name: shop-3, uid: "33333333"}
---
apiVersion: fleet.lintel.dev/v1alpha1
kind: Assignment
metadata: {namespace: site-shop-1-11111111, name: storefront}
spec: {id: one, action: Apply, revision: 1}
status: {id: one, phase: Serving, revision: 1}
---
# The answer is to an earlier request.
apiVersion: fleet.lintel.dev/v1alpha1
kind: Assignment
metadata: {namespace: site-shop-2-22222222, name: storefront}
spec: {id: one, action: Apply, revision: 1}
status: {id: two, phase: Soaking, revision: 2}
---
# It was for an earlier Site of that name.
apiVersion: fleet.lintel.dev/v1alpha1
kind: Assignment
metadata: {namespace: site-shop-3-00000000, name: storefront}
spec: {id: one, action: Apply, revision: 1}
