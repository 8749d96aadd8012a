apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: dataset-operator-scc-nonroot-v2
  namespace: dlf
  annotations:
    argocd.argoproj.io/sync-wave: "100"
roleRef:
  kind: ClusterRole
  name: system:openshift:scc:nonroot-v2
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: dataset-operator
  namespace: dlf
