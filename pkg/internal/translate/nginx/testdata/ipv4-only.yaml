# No IPv6 address is bound, even one that is listed.
apiVersion: v1
kind: ConfigMap
metadata: {name: controller}
data: {disable-ipv6: "true", bind-address: "2001:db8::1", bind-address-ipv4: 192.0.2.1}
