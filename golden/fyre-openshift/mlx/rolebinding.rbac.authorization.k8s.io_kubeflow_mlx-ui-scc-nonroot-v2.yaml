apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: mlx-ui-scc-nonroot-v2
  namespace: kubeflow
  annotations:
    argocd.argoproj.io/sync-wave: "200"
roleRef:
  kind: ClusterRole
  name: system:openshift:scc:nonroot-v2
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: mlx-ui
  namespace: kubeflow
