apiVersion: apps/v1
kind: Deployment
metadata:
  name: ibm-spectrum-scale-csi-controller
  namespace: ibm-spectrum-scale-csi-driver
  annotations:
    argocd.argoproj.io/sync-wave: "100"
  labels:
    app.kubernetes.io/name: ibm-spectrum-scale-csi-controller
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: ibm-spectrum-scale-csi-controller
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
    type: RollingUpdate
  template:
    metadata:
      labels:
        app.kubernetes.io/name: ibm-spectrum-scale-csi-controller
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                app.kubernetes.io/name: ibm-spectrum-scale-csi-controller
            topologyKey: kubernetes.io/hostname
      containers:
      - name: csi-attacher
        args:
        - --csi-address=/csi/csi.sock
        - --timeout=2m
        - --resync=10m
        - --default-fstype=gpfs
        - --leader-election
        - --http-endpoint=:8080
        image: registry.k8s.io/sig-storage/csi-attacher:v4.9.0
        livenessProbe:
          httpGet:
            path: /healthz/leader-election
            port: attacher
          initialDelaySeconds: 30
          periodSeconds: 20
          timeoutSeconds: 10
        ports:
        - name: attacher
          containerPort: 8080
        resources:
          limits:
            memory: 800Mi
          requests:
            cpu: 10m
            memory: 40Mi
        securityContext:
          privileged: true
          readOnlyRootFilesystem: true
          runAsUser: 0
        volumeMounts:
        - name: socket-dir
          mountPath: /csi
      - name: csi-provisioner
        args:
        - --csi-address=/csi/csi.sock
        - --timeout=3m
        - --worker-threads=10
        - --extra-create-metadata
        - --default-fstype=gpfs
        - --leader-election
        - --http-endpoint=:8081
        image: registry.k8s.io/sig-storage/csi-provisioner:v5.3.0
        livenessProbe:
          httpGet:
            path: /healthz/leader-election
            port: provisioner
          initialDelaySeconds: 30
          periodSeconds: 20
          timeoutSeconds: 10
        ports:
        - name: provisioner
          containerPort: 8081
        resources:
          limits:
            memory: 800Mi
          requests:
            cpu: 10m
            memory: 40Mi
        securityContext:
          privileged: true
          readOnlyRootFilesystem: true
          runAsUser: 0
        volumeMounts:
        - name: socket-dir
          mountPath: /csi
      - name: csi-snapshotter
        args:
        - --csi-address=/csi/csi.sock
        - --timeout=2m
        - --worker-threads=10
        - --leader-election
        - --http-endpoint=:8082
        image: registry.k8s.io/sig-storage/csi-snapshotter:v8.3.0
        livenessProbe:
          httpGet:
            path: /healthz/leader-election
            port: snapshotter
          initialDelaySeconds: 30
          periodSeconds: 20
          timeoutSeconds: 10
        ports:
        - name: snapshotter
          containerPort: 8082
        resources:
          limits:
            memory: 800Mi
          requests:
            cpu: 10m
            memory: 40Mi
        securityContext:
          privileged: true
          readOnlyRootFilesystem: true
          runAsUser: 0
        volumeMounts:
        - name: socket-dir
          mountPath: /csi
      - name: csi-resizer
        args:
        - --csi-address=/csi/csi.sock
        - --timeout=2m
        - --workers=10
        - --handle-volume-inuse-error=false
        - --leader-election
        - --http-endpoint=:8083
        image: registry.k8s.io/sig-storage/csi-resizer:v1.14.0
        livenessProbe:
          httpGet:
            path: /healthz/leader-election
            port: resizer
          initialDelaySeconds: 30
          periodSeconds: 20
          timeoutSeconds: 10
        ports:
        - name: resizer
          containerPort: 8083
        resources:
          limits:
            memory: 800Mi
          requests:
            cpu: 10m
            memory: 40Mi
        securityContext:
          privileged: true
          readOnlyRootFilesystem: true
          runAsUser: 0
        volumeMounts:
        - name: socket-dir
          mountPath: /csi
      nodeSelector:
        kubernetes.io/os: linux
        scale: "true"
      priorityClassName: system-cluster-critical
      serviceAccountName: ibm-spectrum-scale-csi-controller
      tolerations:
      - effect: NoExecute
        key: node.kubernetes.io/not-ready
        operator: Exists
        tolerationSeconds: 60
      - effect: NoExecute
        key: node.kubernetes.io/unreachable
        operator: Exists
        tolerationSeconds: 60
      volumes:
      - name: socket-dir
        hostPath:
          path: /var/lib/kubelet/plugins/spectrumscale.csi.ibm.com
          type: DirectoryOrCreate
