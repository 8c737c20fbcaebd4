apiVersion: apps/v1
kind: Deployment
metadata:
  name: benchyard
spec:
  # Both answer requests, and the database elects the one that dispatches.
  replicas: 2
  selector:
    matchLabels: {app: benchyard, role: service}
  template:
    metadata:
      labels: {app: benchyard, role: service}
    spec:
      automountServiceAccountToken: false
      # Or a Service of this name would set BENCHYARD_* variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      containers:
        - name: service
          image: benchyard
          args: [benchyard, serve, --host, 0.0.0.0]
          envFrom:
            - secretRef: {name: benchyard}
          env:
            - {name: BENCHYARD_RAY_ADDRESS, value: "benchyard-head-svc:6379"}
            - {name: BENCHYARD_DEVICES, value: none}
            - name: BENCHYARD_NODE_ADDRESS
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          ports:
            - {name: http, containerPort: 8642}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
            # For the image's entrypoint. Benchmarks can gain nothing.
            allowPrivilegeEscalation: true
            capabilities: {drop: [ALL], add: [KILL, SETGID, SETUID]}
          volumeMounts:
            - {name: shared-memory, mountPath: /dev/shm}
      volumes:
        - {name: shared-memory, emptyDir: {medium: Memory}}
---
apiVersion: v1
kind: Service
metadata:
  name: benchyard
spec:
  selector: {app: benchyard, role: service}
  ports:
    - {name: http, port: 8642, targetPort: http}
