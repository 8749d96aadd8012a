apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ibm-spectrum-scale-csi-controller-leader-election
  namespace: ibm-spectrum-scale-csi-driver
  annotations:
    argocd.argoproj.io/sync-wave: "100"
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - create
  - update
