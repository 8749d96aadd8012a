apiVersion: v1
kind: ServiceAccount
metadata:
  name: ibm-spectrum-scale-csi-controller
  namespace: ibm-spectrum-scale-csi-driver
  annotations:
    argocd.argoproj.io/sync-wave: "100"
