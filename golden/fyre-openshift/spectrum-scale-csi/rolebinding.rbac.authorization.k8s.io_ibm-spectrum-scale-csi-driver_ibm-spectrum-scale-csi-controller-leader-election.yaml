apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ibm-spectrum-scale-csi-controller-leader-election
  namespace: ibm-spectrum-scale-csi-driver
  annotations:
    argocd.argoproj.io/sync-wave: "100"
roleRef:
  kind: Role
  name: ibm-spectrum-scale-csi-controller-leader-election
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: ibm-spectrum-scale-csi-controller
  namespace: ibm-spectrum-scale-csi-driver
