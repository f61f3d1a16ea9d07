# ingress-nginx's own class, so that no Ingress has to change. Where the class
# exists already, this adds one label and leaves the rest to its present owner.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: nginx
  labels:
    lintel.dev/scope: cluster
spec:
  controller: k8s.io/ingress-nginx
