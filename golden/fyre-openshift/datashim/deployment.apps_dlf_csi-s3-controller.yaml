apiVersion: apps/v1
kind: Deployment
metadata:
  name: csi-s3-controller
  namespace: dlf
  annotations:
    argocd.argoproj.io/sync-wave: "100"
  labels:
    app.kubernetes.io/name: csi-s3-controller
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: csi-s3-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: csi-s3-controller
    spec:
      containers:
      - name: csi-provisioner
        args:
        - --csi-address=/csi/csi.sock
        - --leader-election
        - --http-endpoint=:8081
        image: registry.k8s.io/sig-storage/csi-provisioner:v5.1.0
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
            memory: 256Mi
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
      - name: csi-attacher
        args:
        - --csi-address=/csi/csi.sock
        - --leader-election
        - --http-endpoint=:8080
        image: registry.k8s.io/sig-storage/csi-attacher:v4.7.0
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
            memory: 256Mi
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
      priorityClassName: system-cluster-critical
      serviceAccountName: csi-s3-controller
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/name: csi-s3-controller
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - name: socket-dir
        hostPath:
          path: /var/lib/kubelet/plugins/csi-s3
          type: DirectoryOrCreate
