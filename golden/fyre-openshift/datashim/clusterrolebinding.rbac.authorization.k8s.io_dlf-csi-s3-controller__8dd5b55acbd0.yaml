apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: dlf:csi-s3-controller
  annotations:
    argocd.argoproj.io/sync-wave: "100"
roleRef:
  kind: ClusterRole
  name: dlf:csi-s3-controller
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: csi-s3-controller
  namespace: dlf
