apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: minio-scc-anyuid
  namespace: kubeflow
  annotations:
    argocd.argoproj.io/sync-wave: "200"
roleRef:
  kind: ClusterRole
  name: system:openshift:scc:anyuid
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: minio
  namespace: kubeflow
