apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {colour: red}
---
apiVersion: v1
kind: Pod
metadata:
  name: web
  labels: {app: web}
spec:
  securityContext: {runAsUser: 1234}
  initContainers:
    - name: sidecar
      image: inspect
      restartPolicy: Always
      args: ["--listen=:9090"]
      startupProbe: {tcpSocket: {port: 9090}, periodSeconds: 1, failureThreshold: 60}
    - name: setup
      image: inspect
  containers:
    - name: main
      image: ko://lintel.dev/lintel/test/images/inspect
      args: ["--listen=:$(PORT)"]
      env:
        - {name: PORT, value: "8080"}
        - {name: NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
      ports: [{name: http, containerPort: 8080}]
      readinessProbe: {httpGet: {path: /user/, port: http}, periodSeconds: 1, timeoutSeconds: 10}
      securityContext: {readOnlyRootFilesystem: true}
      volumeMounts:
        - {name: settings, mountPath: /etc/settings}
        - {name: scratch, mountPath: /scratch}
  volumes:
    - {name: settings, configMap: {name: settings}}
    - {name: scratch, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: LoadBalancer
  selector: {app: web}
  ports:
    - {name: http, port: 80, targetPort: http}
    - {name: echo, port: 7, targetPort: 8080, protocol: UDP}
---
apiVersion: v1
kind: Service
metadata: {name: headless}
spec:
  clusterIP: None
  selector: {app: web}
---
apiVersion: v1
kind: Pod
metadata: {name: unhealthy}
spec:
  terminationGracePeriodSeconds: 2
  containers:
    - name: main
      image: inspect
      args: ["--listen=:8080", --ignore-sigterm]
      livenessProbe: {httpGet: {path: /read/missing, port: 8080}, periodSeconds: 1, failureThreshold: 2}
      readinessProbe: {httpGet: {path: /read/missing, port: 8080}, periodSeconds: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: succeeds}
spec:
  restartPolicy: OnFailure
  containers: [{name: main, image: inspect}]
---
apiVersion: v1
kind: Pod
metadata: {name: fails}
spec:
  restartPolicy: Never
  containers: [{name: main, image: inspect, args: [--exit=3]}]
---
apiVersion: v1
kind: Pod
metadata: {name: root}
spec:
  securityContext: {runAsNonRoot: true}
  containers: [{name: main, image: inspect}]
