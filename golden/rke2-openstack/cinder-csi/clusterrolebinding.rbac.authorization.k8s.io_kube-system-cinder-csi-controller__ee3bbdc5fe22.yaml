apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-system:cinder-csi-controller
  annotations:
    argocd.argoproj.io/sync-wave: "100"
roleRef:
  kind: ClusterRole
  name: kube-system:cinder-csi-controller
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: cinder-csi-controller
  namespace: kube-system
