apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ibm-spectrum-scale-csi-driver:ibm-spectrum-scale-csi-controller
  annotations:
    argocd.argoproj.io/sync-wave: "100"
roleRef:
  kind: ClusterRole
  name: ibm-spectrum-scale-csi-driver:ibm-spectrum-scale-csi-controller
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: ibm-spectrum-scale-csi-controller
  namespace: ibm-spectrum-scale-csi-driver
