apiVersion: apps/v1
kind: Deployment
metadata:
  name: cinder-csi-controller
  namespace: kube-system
  annotations:
    argocd.argoproj.io/sync-wave: "100"
  labels:
    app.kubernetes.io/name: cinder-csi-controller
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: cinder-csi-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cinder-csi-controller
    spec:
      containers:
      - name: cinder-csi-plugin
        args:
        - --endpoint=unix:///csi/csi.sock
        - --cloud-config=/etc/config/cloud.conf
        - --cluster=rke2-openstack
        - --provide-node-service=false
        command:
        - /bin/cinder-csi-plugin
        image: registry.k8s.io/provider-os/cinder-csi-plugin:v1.33.0
        livenessProbe:
          failureThreshold: 5
          httpGet:
            path: /healthz
            port: healthz
          initialDelaySeconds: 10
          periodSeconds: 30
          timeoutSeconds: 15
        ports:
        - name: healthz
          containerPort: 9808
        readinessProbe:
          failureThreshold: 5
          httpGet:
            path: /healthz
            port: healthz
          initialDelaySeconds: 10
          periodSeconds: 30
          timeoutSeconds: 15
        resources:
          limits:
            memory: 256Mi
          requests:
            cpu: 20m
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsGroup: 1000
          runAsNonRoot: true
          runAsUser: 1000
          seccompProfile:
            type: RuntimeDefault
        volumeMounts:
        - name: socket-dir
          mountPath: /csi
        - name: cloud-config
          mountPath: /etc/config
          readOnly: true
      - name: csi-attacher
        args:
        - --csi-address=/csi/csi.sock
        - --leader-election
        - --http-endpoint=:8080
        - --timeout=3m
        - --default-fstype=ext4
        image: registry.k8s.io/sig-storage/csi-attacher:v4.10.0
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
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsGroup: 1000
          runAsNonRoot: true
          runAsUser: 1000
          seccompProfile:
            type: RuntimeDefault
        volumeMounts:
        - name: socket-dir
          mountPath: /csi
      - name: csi-provisioner
        args:
        - --csi-address=/csi/csi.sock
        - --leader-election
        - --http-endpoint=:8081
        - --timeout=3m
        - --default-fstype=ext4
        - --extra-create-metadata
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
            memory: 256Mi
          requests:
            cpu: 10m
            memory: 40Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsGroup: 1000
          runAsNonRoot: true
          runAsUser: 1000
          seccompProfile:
            type: RuntimeDefault
        volumeMounts:
        - name: socket-dir
          mountPath: /csi
      - name: csi-resizer
        args:
        - --csi-address=/csi/csi.sock
        - --leader-election
        - --http-endpoint=:8083
        - --timeout=3m
        - --handle-volume-inuse-error=false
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
            memory: 256Mi
          requests:
            cpu: 10m
            memory: 40Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsGroup: 1000
          runAsNonRoot: true
          runAsUser: 1000
          seccompProfile:
            type: RuntimeDefault
        volumeMounts:
        - name: socket-dir
          mountPath: /csi
      - name: csi-snapshotter
        args:
        - --csi-address=/csi/csi.sock
        - --leader-election
        - --http-endpoint=:8082
        - --timeout=3m
        image: registry.k8s.io/sig-storage/csi-snapshotter:v8.4.0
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
            memory: 256Mi
          requests:
            cpu: 10m
            memory: 40Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsGroup: 1000
          runAsNonRoot: true
          runAsUser: 1000
          seccompProfile:
            type: RuntimeDefault
        volumeMounts:
        - name: socket-dir
          mountPath: /csi
      - name: liveness-probe
        args:
        - --csi-address=/csi/csi.sock
        - --http-endpoint=:9808
        - --probe-timeout=10s
        image: registry.k8s.io/sig-storage/livenessprobe:v2.17.0
        resources:
          limits:
            memory: 128Mi
          requests:
            cpu: 10m
            memory: 20Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsGroup: 1000
          runAsNonRoot: true
          runAsUser: 1000
          seccompProfile:
            type: RuntimeDefault
        volumeMounts:
        - name: socket-dir
          mountPath: /csi
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-cluster-critical
      serviceAccountName: cinder-csi-controller
      tolerations:
      - key: CriticalAddonsOnly
        operator: Exists
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/name: cinder-csi-controller
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - name: socket-dir
        emptyDir: {}
      - name: cloud-config
        secret:
          items:
          - key: cloud.conf
            path: cloud.conf
          - key: ca.crt
            path: ca.crt
          secretName: cloud-config
