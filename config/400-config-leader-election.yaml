apiVersion: v1
kind: ConfigMap
metadata:
  name: config-leader-election
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
data:
  _example: |
    # These are examples, and have no effect here. Copy a key up into data to
    # set it; an upgrade leaves such keys alone. Programs read them when they start.

    # How long the others wait after the leader's last sign of life. Only status
    # and events wait for a leader; every replica configures the proxies.
    lease-duration: 30s

    # How long the leader tries to renew its Lease before it steps down.
    renew-deadline: 20s

    # How often each replica tries to take or renew the Lease.
    retry-period: 2s

    # How many Leases share the work. Change it only with every replica stopped.
    buckets: "1"
