# The image has the settings and the file that keep Ray from calling out.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: benchyard
  annotations:
    # So that `ray start` runs under the image's entrypoint.
    ray.io/overwrite-container-cmd: "true"
spec:
  headGroupSpec:
    rayStartParams:
      num-cpus: "0"
      include-dashboard: "false"
      object-store-memory: "83886080"
      # Ray opens its folders to every user, so they lie in a closed one. Workers follow the head.
      temp-dir: /var/lib/benchyard/ray
    template:
      metadata:
        labels: {app: benchyard, role: head}
      spec:
        automountServiceAccountToken: false
        enableServiceLinks: false
        containers:
          - name: head
            image: benchyard
            command: [bash, -c]
            args: ["exec $KUBERAY_GEN_RAY_START_CMD --node-ip-address=$POD_IP"]
            env:
              - &token
                name: RAY_AUTH_TOKEN
                valueFrom: {secretKeyRef: {name: benchyard, key: BENCHYARD_RAY_TOKEN}}
              - &address
                name: POD_IP
                valueFrom: {fieldRef: {fieldPath: status.podIP}}
            ports:
              - {name: gcs-server, containerPort: 6379}
            # KubeRay's own probes ask Ray's dashboard, which is not installed.
            readinessProbe: {tcpSocket: {port: 6379}}
            livenessProbe: {tcpSocket: {port: 6379}, initialDelaySeconds: 60}
            resources:
              requests: {cpu: 500m, memory: 1Gi}
              limits: {memory: 4Gi}
            securityContext:
              runAsNonRoot: true
              seccompProfile: {type: RuntimeDefault}
              allowPrivilegeEscalation: false
              capabilities: {drop: [ALL]}
  workerGroupSpecs:
    - groupName: cpu
      replicas: 2
      minReplicas: 0
      maxReplicas: 100
      rayStartParams: &parameters
        object-store-memory: "83886080"
        node-manager-port: "6380"
      template:
        metadata: &labels
          labels: {app: benchyard, role: worker}
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          # Pods cannot see each other's locks on cores, so a machine gets one.
          affinity: &apart
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: kubernetes.io/hostname
                  labelSelector:
                    matchLabels: {app: benchyard, role: worker}
          containers:
            - &worker
              name: worker
              image: benchyard
              command: [benchyard-entrypoint, bash, -c]
              args: ["exec $KUBERAY_GEN_RAY_START_CMD --node-ip-address=$POD_IP"]
              env:
                - *token
                - *address
                - {name: BENCHYARD_DEVICES, value: "cpu,dsp"}
                - &name
                  name: BENCHYARD_NODE_NAME
                  valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
              readinessProbe: {tcpSocket: {port: 6380}}
              livenessProbe: {tcpSocket: {port: 6380}, initialDelaySeconds: 60}
              # Whole cores, with limits as requests: the static CPU manager then shares none of them.
              resources:
                limits: {cpu: "4", memory: 16Gi}
              securityContext:
                runAsNonRoot: true
                seccompProfile: {type: RuntimeDefault}
                # For the image's entrypoint. Benchmarks can gain nothing.
                allowPrivilegeEscalation: true
                capabilities: {drop: [ALL], add: [KILL, SETGID, SETUID]}
    - groupName: gpu
      replicas: 0
      minReplicas: 0
      maxReplicas: 100
      rayStartParams: *parameters
      template:
        metadata: *labels
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          affinity: *apart
          containers:
            - <<: *worker
              env:
                - *token
                - *address
                - {name: BENCHYARD_DEVICES, value: gpu}
                - *name
              resources:
                limits: {cpu: "4", memory: 32Gi, nvidia.com/gpu: "1"}
