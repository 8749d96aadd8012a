apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: metadata-db-scc-anyuid
  namespace: kubeflow
  annotations:
    argocd.argoproj.io/sync-wave: "100"
roleRef:
  kind: ClusterRole
  name: system:openshift:scc:anyuid
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: metadata-db
  namespace: kubeflow
