apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ibm-spectrum-scale-csi-controller-scc-privileged
  namespace: ibm-spectrum-scale-csi-driver
  annotations:
    argocd.argoproj.io/sync-wave: "100"
roleRef:
  kind: ClusterRole
  name: system:openshift:scc:privileged
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: ibm-spectrum-scale-csi-controller
  namespace: ibm-spectrum-scale-csi-driver
