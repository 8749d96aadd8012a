apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: csi-s3-controller
  namespace: dlf
  annotations:
    argocd.argoproj.io/sync-wave: "100"
roleRef:
  kind: Role
  name: csi-s3-controller
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: csi-s3-controller
  namespace: dlf
