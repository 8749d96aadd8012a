# Something for every function to change.
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: agent, namespace: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: agent}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: agent, namespace: shop}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: flags, namespace: shop}
data: {answer: "yes", mode: "0755", since: "2001-12-14", empty: ""}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      initContainers: [{name: migrate, image: "example.com/web:1.0"}]
      containers:
        - name: web
          image: example.com/web:1.0
          ports: [{name: http, containerPort: 8080}]
          envFrom: [{configMapRef: {name: settings}}, {configMapRef: {name: flags}}]
          volumeMounts: [{name: data, mountPath: /data}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: shop}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      serviceAccountName: agent
      containers:
        - name: agent
          image: example.com/agent:1.0
          args: [--socket=/var/lib/kubelet/plugins/agent/csi.sock]
          securityContext: {privileged: true}
          volumeMounts: [{name: pods, mountPath: /var/lib/kubelet/pods}]
      volumes: [{name: pods, hostPath: {path: /var/lib/kubelet/pods}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: shop}
spec:
  rules:
    - host: shop.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: web, port: {name: http}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: attacher, namespace: shop}
spec:
  selector: {matchLabels: {app: attacher}}
  template:
    metadata: {labels: {app: attacher}}
    spec:
      containers: [{name: attacher, image: "example.com/csi-attacher:1.0"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cloud, namespace: shop}
spec:
  selector: {matchLabels: {app: cloud}}
  template:
    metadata: {labels: {app: cloud}}
    spec:
      nodeSelector: {node-role.kubernetes.io/master: ""}
      containers:
        - name: cloud
          image: example.com/cloud:1.0
          args: [--cloud-config=$(CLOUD_CONFIG)]
          env: [{name: CLOUD_CONFIG, value: /etc/kubernetes/cloud.conf}]
          volumeMounts: [{name: host, mountPath: /etc/kubernetes}]
      volumes: [{name: host, hostPath: {path: /etc/kubernetes}}]
