apiVersion: v1
kind: Pod
metadata:
  name: probe
  namespace: default
  labels: {app: probe, example.com/tier: tools}
  annotations: {example.com/note: looks around}
spec:
  restartPolicy: OnFailure
  activeDeadlineSeconds: 600
  terminationGracePeriodSeconds: 20
  hostname: probe
  subdomain: tools
  dnsPolicy: None
  dnsConfig: {nameservers: [192.0.2.53], searches: [example.com], options: [{name: ndots, value: "2"}]}
  hostAliases: [{ip: 192.0.2.7, hostnames: [legacy.example.com]}]
  os: {name: linux}
  readinessGates: [{conditionType: example.com/warm}]
  securityContext:
    runAsUser: 1000
    runAsGroup: 1000
    supplementalGroups: [2000]
    sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}]
    seccompProfile: {type: Localhost, localhostProfile: profiles/probe.json}
  tolerations: [{key: example.com/busy, operator: Equal, value: "yes", effect: NoExecute, tolerationSeconds: 60}]
  containers:
  - name: probe
    image: example.com/probe:1.0
    imagePullPolicy: Always
    command: [probe]
    workingDir: /tmp
    terminationMessagePolicy: FallbackToLogsOnError
    ports: [{name: dns, containerPort: 5353, hostPort: 5353, protocol: UDP}]
    resources: {requests: {cpu: 10m, ephemeral-storage: 1Gi}, limits: {cpu: "1", example.com/widget: 1}}
    volumeMounts: [{name: share, mountPath: /share, subPath: probe}, {name: scratch, mountPath: /scratch}]
    volumeDevices: [{name: disk, devicePath: /dev/xvda}]
  volumes:
  - {name: share, nfs: {server: nfs.example.com, path: /exports, readOnly: true}}
  - {name: disk, persistentVolumeClaim: {claimName: raw}}
  - name: scratch
    ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: default
  labels: {app.kubernetes.io/name: web}
spec:
  replicas: 3
  minReadySeconds: 5
  revisionHistoryLimit: 4
  progressDeadlineSeconds: 300
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web, tier: front}
      annotations: {prometheus.io/scrape: "true"}
    spec:
      serviceAccountName: web
      priorityClassName: urgent
      automountServiceAccountToken: false
      imagePullSecrets: [{name: pull}]
      nodeSelector: {kubernetes.io/os: linux}
      securityContext: {runAsNonRoot: true, fsGroup: 2000, fsGroupChangePolicy: OnRootMismatch, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
      - {maxSkew: 1, minDomains: 2, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor, labelSelector: {matchLabels: {app: web}}}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 50
            podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchExpressions: [{key: app, operator: In, values: [web]}]}}
      initContainers:
      - {name: migrate, image: "example.com/web:1.0", args: [migrate]}
      - {name: proxy, image: "example.com/proxy:2.0", restartPolicy: Always, startupProbe: {grpc: {port: 9000}, failureThreshold: 30}}
      containers:
      - name: web
        image: example.com/web:1.0
        imagePullPolicy: IfNotPresent
        ports: [{name: http, containerPort: 8080, protocol: TCP}, {name: metrics, containerPort: 9090}]
        envFrom: [{prefix: WEB_, configMapRef: {name: settings}}, {secretRef: {name: login, optional: true}}]
        env:
        - {name: MODE, value: live}
        - {name: POD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
        - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
        - {name: LOGIN, valueFrom: {secretKeyRef: {name: login, key: user}}}
        - {name: COLOUR, valueFrom: {configMapKeyRef: {name: settings, key: colour}}}
        resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {cpu: 500m, memory: 256Mi}}
        livenessProbe: {httpGet: {path: /live, port: http, scheme: HTTP, httpHeaders: [{name: X-Probe, value: live}]}, periodSeconds: 10, successThreshold: 1}
        readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 2, timeoutSeconds: 3, successThreshold: 2}
        lifecycle: {preStop: {exec: {command: [drain]}}, postStart: {httpGet: {port: 8080}}}
        securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, runAsUser: 1000, capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}
        volumeMounts: [{name: settings, mountPath: /etc/web, readOnly: true}, {name: cache, mountPath: /cache}, {name: identity, mountPath: /identity}]
      volumes:
      - {name: settings, configMap: {name: settings, defaultMode: 420, items: [{key: web.ini, path: web.ini, mode: 256}]}}
      - {name: cache, emptyDir: {medium: Memory, sizeLimit: 64Mi}}
      - name: identity
        projected:
          sources:
          - serviceAccountToken: {path: token, audience: web, expirationSeconds: 3600}
          - secret: {name: login, items: [{key: user, path: user}]}
          - downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: default}
spec:
  paused: false
  strategy: {type: Recreate}
  selector: {matchLabels: {app: worker}, matchExpressions: [{key: tier, operator: Exists}]}
  template:
    metadata: {labels: {app: worker, tier: back}}
    spec:
      restartPolicy: Always
      containers: [{name: worker, image: "example.com/worker:1.0"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: default}
spec:
  serviceName: db
  replicas: 3
  podManagementPolicy: Parallel
  revisionHistoryLimit: 10
  minReadySeconds: 10
  ordinals: {start: 1}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Delete}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers:
      - name: db
        image: example.com/db:16
        ports: [{name: sql, containerPort: 5432}]
        readinessProbe: {exec: {command: [ready]}}
        volumeMounts: [{name: data, mountPath: /data}, {name: tls, mountPath: /tls}]
      volumes: [{name: tls, secret: {secretName: tls, defaultMode: 256}}]
  volumeClaimTemplates:
  - metadata: {name: data, labels: {app: db}}
    spec: {accessModes: [ReadWriteOnce], storageClassName: fast, volumeMode: Filesystem, resources: {requests: {storage: 10Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: default}
spec:
  minReadySeconds: 3
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%, maxSurge: 0}}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      hostPID: true
      dnsPolicy: ClusterFirstWithHostNet
      tolerations: [{operator: Exists}, {key: example.com/gpu, operator: Exists, effect: NoSchedule}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}]}]
          preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 1, preference: {matchExpressions: [{key: example.com/cores, operator: Gt, values: ["4"]}]}}
      containers:
      - name: agent
        image: example.com/agent:1.0
        ports: [{name: metrics, containerPort: 9100, hostPort: 9100}]
        securityContext: {privileged: true, seLinuxOptions: {type: spc_t}}
        volumeMounts: [{name: logs, mountPath: /logs, mountPropagation: Bidirectional}, {name: keys, mountPath: /keys}]
      volumes:
      - {name: logs, hostPath: {path: /var/log, type: Directory}}
      - {name: keys, csi: {driver: disk.example.com, readOnly: true, volumeAttributes: {ring: agents}}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: spare, namespace: default}
spec:
  replicas: 2
  selector: {matchExpressions: [{key: app, operator: In, values: [spare]}]}
  template:
    metadata: {labels: {app: spare}}
    spec:
      shareProcessNamespace: true
      containers: [{name: idle, image: "example.com/idle:1.0"}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: reindex, namespace: default}
spec:
  completions: 4
  parallelism: 2
  completionMode: Indexed
  backoffLimit: 6
  backoffLimitPerIndex: 1
  maxFailedIndexes: 2
  activeDeadlineSeconds: 900
  podFailurePolicy:
    rules:
    - {action: FailJob, onExitCodes: {containerName: reindex, operator: In, values: [2, 42]}}
    - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
  template:
    spec:
      restartPolicy: Never
      containers: [{name: reindex, image: "example.com/reindex:1.0", imagePullPolicy: IfNotPresent, resources: {requests: {cpu: 500m}}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: seed, namespace: default}
spec:
  suspend: true
  completions: 1
  template:
    metadata: {labels: {app: seed}}
    spec:
      restartPolicy: OnFailure
      dnsPolicy: ClusterFirst
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: seed, image: "example.com/seed:1.0", env: [{name: ROWS, value: "10"}]}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: backup, namespace: default}
spec:
  schedule: "15 2 * * 1-5"
  timeZone: Europe/London
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 120
  successfulJobsHistoryLimit: 2
  failedJobsHistoryLimit: 1
  suspend: false
  jobTemplate:
    spec:
      backoffLimit: 2
      ttlSecondsAfterFinished: 60
      template:
        spec:
          restartPolicy: OnFailure
          containers: [{name: backup, image: "example.com/backup:1.0", args: [--all]}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: default}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 10
  metrics:
  - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
  - {type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: "100"}}}
  - {type: External, external: {metric: {name: queue, selector: {matchLabels: {queue: orders}}}, target: {type: Value, value: "30"}}}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 300, selectPolicy: Min, policies: [{type: Percent, value: 10, periodSeconds: 60}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: default}
spec: {minAvailable: 50%, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: web}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: db, namespace: default}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: db}}}
