apiVersion: apps/v1
kind: Deployment
metadata:
  name: edge
  namespace: ingress
spec:
  template:
    spec:
      containers:
        - name: controller
          image: registry.example/ingress-nginx/controller:v1.15.1
          args:
            - /nginx-ingress-controller
            - --ingress-class=public
            - --controller-class=example.com/public
            - --configmap=$(POD_NAMESPACE)/settings
            - --validating-webhook=:8443
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: public
spec:
  controller: example.com/public
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: ingress
data:
  allow-snippet-annotations: "true"
  annotations-risk-level: Critical
