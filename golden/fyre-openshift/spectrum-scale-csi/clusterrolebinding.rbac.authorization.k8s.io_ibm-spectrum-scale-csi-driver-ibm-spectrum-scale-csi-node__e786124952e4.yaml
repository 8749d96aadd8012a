apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ibm-spectrum-scale-csi-driver:ibm-spectrum-scale-csi-node
  annotations:
    argocd.argoproj.io/sync-wave: "100"
roleRef:
  kind: ClusterRole
  name: ibm-spectrum-scale-csi-driver:ibm-spectrum-scale-csi-node
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: ibm-spectrum-scale-csi-node
  namespace: ibm-spectrum-scale-csi-driver
