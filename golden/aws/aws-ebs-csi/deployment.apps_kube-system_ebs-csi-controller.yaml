apiVersion: apps/v1
kind: Deployment
metadata:
  name: ebs-csi-controller
  namespace: kube-system
  labels:
    app.kubernetes.io/name: ebs-csi-controller
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: ebs-csi-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: ebs-csi-controller
    spec:
      containers:
      - name: ebs-plugin
        args:
        - controller
        - --endpoint=unix:///csi/csi.sock
        - --batching=true
        env:
        - name: CSI_NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: AWS_REGION
          value: eu-west-1
        image: public.ecr.aws/ebs-csi-driver/aws-ebs-csi-driver:v1.64.0
        livenessProbe:
          failureThreshold: 10
          httpGet:
            path: /healthz
            port: healthz
          initialDelaySeconds: 10
          periodSeconds: 10
          timeoutSeconds: 65
        ports:
        - name: healthz
          containerPort: 9808
        readinessProbe:
          failureThreshold: 10
          httpGet:
            path: /healthz
            port: healthz
          initialDelaySeconds: 10
          periodSeconds: 10
          timeoutSeconds: 65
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
      - name: csi-attacher
        args:
        - --csi-address=/csi/csi.sock
        - --leader-election
        - --http-endpoint=:8080
        - --timeout=6m
        image: public.ecr.aws/csi-components/csi-attacher:v4.12.0-eksbuild.5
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
        - --timeout=60s
        - --default-fstype=ext4
        - --extra-create-metadata
        image: public.ecr.aws/csi-components/csi-provisioner:v6.3.0-eksbuild.4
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
        - --timeout=60s
        - --handle-volume-inuse-error=false
        - --extra-modify-metadata
        image: public.ecr.aws/csi-components/csi-resizer:v2.2.1-eksbuild.3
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
      - name: liveness-probe
        args:
        - --csi-address=/csi/csi.sock
        - --http-endpoint=:9808
        - --probe-timeout=60s
        image: public.ecr.aws/csi-components/livenessprobe:v2.19.0-eksbuild.5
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
      serviceAccountName: ebs-csi-controller
      tolerations:
      - key: CriticalAddonsOnly
        operator: Exists
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/name: ebs-csi-controller
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - name: socket-dir
        emptyDir: {}
