apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: dlf:dataset-operator
  annotations:
    argocd.argoproj.io/sync-wave: "100"
rules:
- apiGroups:
  - datashim.io
  resources:
  - datasets
  - datasetsinternal
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
- apiGroups:
  - datashim.io
  resources:
  - datasets/status
  - datasetsinternal/status
  verbs:
  - get
  - update
  - patch
- apiGroups:
  - datashim.io
  resources:
  - datasets/finalizers
  - datasetsinternal/finalizers
  verbs:
  - update
- apiGroups:
  - ""
  resources:
  - configmaps
  - persistentvolumeclaims
  - persistentvolumes
  - secrets
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - storage.k8s.io
  resources:
  - storageclasses
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - list
  - watch
  - create
  - update
  - patch
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - dlf-mutating-webhook-cfg
  resources:
  - mutatingwebhookconfigurations
  verbs:
  - get
  - update
  - patch
