apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: openstack-cloud-controller-manager
  namespace: kube-system
  annotations:
    argocd.argoproj.io/sync-wave: "0"
  labels:
    app.kubernetes.io/name: openstack-cloud-controller-manager
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: openstack-cloud-controller-manager
  template:
    metadata:
      labels:
        app.kubernetes.io/name: openstack-cloud-controller-manager
    spec:
      containers:
      - name: manager
        args:
        - --cloud-provider=openstack
        - --cloud-config=/etc/config/cloud.conf
        - --cluster-name=rke2-openstack
        - --controllers=cloud-node,cloud-node-lifecycle,service
        - --use-service-account-credentials=false
        - --leader-elect=true
        - --leader-elect-resource-namespace=kube-system
        - --bind-address=127.0.0.1
        - --secure-port=10258
        command:
        - /bin/openstack-cloud-controller-manager
        image: registry.k8s.io/provider-os/openstack-cloud-controller-manager:v1.33.0
        livenessProbe:
          failureThreshold: 6
          httpGet:
            host: "127.0.0.1"
            path: /healthz
            port: 10258
            scheme: HTTPS
          initialDelaySeconds: 30
          periodSeconds: 20
          timeoutSeconds: 15
        resources:
          limits:
            memory: 512Mi
          requests:
            cpu: 100m
            memory: 128Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          runAsUser: 1001
          seccompProfile:
            type: RuntimeDefault
        volumeMounts:
        - name: cloud-config
          mountPath: /etc/config
          readOnly: true
      dnsPolicy: Default
      hostNetwork: true
      nodeSelector:
        kubernetes.io/os: linux
        node-role.kubernetes.io/control-plane: "true"
      priorityClassName: system-cluster-critical
      serviceAccountName: openstack-cloud-controller-manager
      tolerations:
      - effect: NoSchedule
        key: node.cloudprovider.kubernetes.io/uninitialized
        operator: Exists
      - effect: NoSchedule
        key: node.kubernetes.io/not-ready
        operator: Exists
      - effect: NoExecute
        key: CriticalAddonsOnly
        operator: Equal
        value: "true"
      volumes:
      - name: cloud-config
        secret:
          items:
          - key: cloud.conf
            path: cloud.conf
          - key: ca.crt
            path: ca.crt
          secretName: cloud-config
