apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cinder-csi-controller
  namespace: kube-system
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
