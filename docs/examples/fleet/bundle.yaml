# One route for every shop, each under a host of its own. The Service web is the shop's own.
apiVersion: fleet.lintel.dev/v1alpha1
kind: Bundle
metadata:
  name: storefront
spec:
  siteSelector:
    matchLabels:
      kind: shop
  values:
    uploads: 1m
  overrides:
    - selector:
        matchLabels:
          size: large
      values:
        uploads: 20m
  rollout:
    soak: 10m
    waves:
      - name: canary
        selector:
          matchLabels:
            canary: "true"
      - name: quarter
        percent: 25
        soak: 30m
  manifests:
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: storefront
        namespace: shop
        annotations:
          nginx.ingress.kubernetes.io/proxy-body-size: $(values.uploads)
      spec:
        ingressClassName: nginx
        rules:
          - host: $(site.name).shop.example
            http:
              paths:
                - path: /
                  pathType: Prefix
                  backend:
                    service:
                      name: web
                      port:
                        number: 80
