apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: ebs-csi-node
  namespace: kube-system
  labels:
    app.kubernetes.io/name: ebs-csi-node
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: ebs-csi-node
  template:
    metadata:
      labels:
        app.kubernetes.io/name: ebs-csi-node
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: eks.amazonaws.com/compute-type
                operator: NotIn
                values:
                - fargate
                - auto
                - hybrid
      containers:
      - name: ebs-plugin
        args:
        - node
        - --endpoint=unix:///csi/csi.sock
        - --csi-mount-point-prefix=/var/lib/kubelet/plugins/kubernetes.io/csi/ebs.csi.aws.com/
        env:
        - name: CSI_NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: AWS_REGION
          value: eu-west-1
        image: public.ecr.aws/ebs-csi-driver/aws-ebs-csi-driver:v1.64.0
        lifecycle:
          preStop:
            exec:
              command:
              - /bin/aws-ebs-csi-driver
              - pre-stop-hook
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
        resources:
          limits:
            memory: 256Mi
          requests:
            cpu: 10m
            memory: 40Mi
        securityContext:
          privileged: true
          runAsUser: 0
        volumeMounts:
        - name: socket-dir
          mountPath: /csi
        - name: kubelet-dir
          mountPath: /var/lib/kubelet
          mountPropagation: Bidirectional
        - name: device-dir
          mountPath: /dev
      - name: node-driver-registrar
        args:
        - --csi-address=/csi/csi.sock
        - --kubelet-registration-path=/var/lib/kubelet/plugins/ebs.csi.aws.com/csi.sock
        - --http-endpoint=:9809
        image: public.ecr.aws/csi-components/csi-node-driver-registrar:v2.17.0-eksbuild.5
        livenessProbe:
          httpGet:
            path: /healthz
            port: registrar
          initialDelaySeconds: 30
          periodSeconds: 60
          timeoutSeconds: 15
        ports:
        - name: registrar
          containerPort: 9809
        resources:
          limits:
            memory: 128Mi
          requests:
            cpu: 10m
            memory: 20Mi
        securityContext:
          privileged: true
          readOnlyRootFilesystem: true
          runAsUser: 0
        volumeMounts:
        - name: socket-dir
          mountPath: /csi
        - name: registration-dir
          mountPath: /registration
      - name: liveness-probe
        args:
        - --csi-address=/csi/csi.sock
        - --http-endpoint=:9808
        - --probe-timeout=10s
        image: public.ecr.aws/csi-components/livenessprobe:v2.19.0-eksbuild.5
        resources:
          limits:
            memory: 128Mi
          requests:
            cpu: 10m
            memory: 20Mi
        securityContext:
          privileged: true
          readOnlyRootFilesystem: true
          runAsUser: 0
        volumeMounts:
        - name: socket-dir
          mountPath: /csi
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      serviceAccountName: ebs-csi-node
      tolerations:
      - operator: Exists
      volumes:
      - name: socket-dir
        hostPath:
          path: /var/lib/kubelet/plugins/ebs.csi.aws.com
          type: DirectoryOrCreate
      - name: registration-dir
        hostPath:
          path: /var/lib/kubelet/plugins_registry
          type: Directory
      - name: kubelet-dir
        hostPath:
          path: /var/lib/kubelet
          type: Directory
      - name: device-dir
        hostPath:
          path: /dev
          type: Directory
  updateStrategy:
    rollingUpdate:
      maxUnavailable: "10%"
