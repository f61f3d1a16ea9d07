# For the Prometheus operator. Without it, put the value of spec in a rule file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: lintel-trust
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
spec:
  groups:
    - name: lintel-trust
      rules:
        - alert: MeshNotWatched
          expr: absent(lintel_mesh_ready)
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: No trust controller reports on a Mesh, so no certificate is being renewed.
        - alert: MeshNotReady
          expr: max by (mesh) (lintel_mesh_ready) == 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Mesh {{ $labels.mesh }} is not ready. lintel trust status says why.
        - alert: MeshSuspended
          expr: max by (mesh) (lintel_mesh_suspended) == 1
          for: 24h
          labels: {severity: warning}
          annotations:
            summary: Mesh {{ $labels.mesh }} has been suspended for a day, and renews nothing.
        - alert: MeshBlocked
          expr: max by (mesh) (lintel_mesh_blocked_workloads) > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: Mesh {{ $labels.mesh }} waits for {{ $value }} workloads that cannot be restarted.
        - alert: MeshRotationSlow
          expr: time() - max by (mesh, step) (lintel_mesh_rotation_step_start_timestamp_seconds) > 15 * 86400
          labels: {severity: warning}
          annotations:
            summary: Mesh {{ $labels.mesh }} has been at the step {{ $labels.step }} for over two weeks.
        - alert: MeshRecovering
          expr: max by (mesh) (lintel_mesh_rotation_step_start_timestamp_seconds{step="Recovering"})
          labels: {severity: critical}
          annotations:
            summary: The anchor of Mesh {{ $labels.mesh }} is being replaced after an expiry, and calls may fail.
        # Half of the time between renewal and expiry has passed, whatever the lifetime.
        - alert: MeshCertificateOverdue
          expr: |
            (max by (mesh, certificate) (lintel_mesh_certificate_renewal_timestamp_seconds)
              + max by (mesh, certificate) (lintel_mesh_certificate_expiry_timestamp_seconds)) / 2 < time()
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: The {{ $labels.certificate }} certificate of Mesh {{ $labels.mesh }} should have been replaced long ago.
        - alert: MeshCertificateExpired
          expr: max by (mesh, certificate) (lintel_mesh_certificate_expiry_timestamp_seconds) < time()
          labels: {severity: critical}
          annotations:
            summary: The {{ $labels.certificate }} certificate of Mesh {{ $labels.mesh }} has expired.
        - alert: InjectionMissing
          expr: max by (injection) (lintel_injection_pods{state="no_proxy"}) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: WorkloadInjection {{ $labels.injection }} has {{ $value }} pods outside the mesh.
        - alert: InjectionBlocked
          expr: max by (injection) (lintel_injection_blocked_workloads) > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: WorkloadInjection {{ $labels.injection }} has {{ $value }} workloads that cannot be restarted.
        # An old proxy or bundle may wait days for the maintenance window, and is no alarm.
        - alert: InjectionNotReady
          expr: |
            max by (injection) (lintel_injection_ready) == 0
              unless max by (injection) (lintel_injection_pods{state=~"no_proxy|old_proxy|old_bundle"}) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: WorkloadInjection {{ $labels.injection }} cannot do its work. Its condition Ready says why.
