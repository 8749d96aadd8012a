apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: csi-s3-controller
  namespace: dlf
  annotations:
    argocd.argoproj.io/sync-wave: "100"
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - delete
