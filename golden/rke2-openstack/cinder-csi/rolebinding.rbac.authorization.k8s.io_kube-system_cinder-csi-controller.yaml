apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cinder-csi-controller
  namespace: kube-system
  annotations:
    argocd.argoproj.io/sync-wave: "100"
roleRef:
  kind: Role
  name: cinder-csi-controller
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: cinder-csi-controller
  namespace: kube-system
