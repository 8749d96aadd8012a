apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: openstack-cloud-controller-manager
  namespace: kube-system
  annotations:
    argocd.argoproj.io/sync-wave: "0"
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
