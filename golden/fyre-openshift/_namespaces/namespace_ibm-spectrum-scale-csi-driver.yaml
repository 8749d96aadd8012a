apiVersion: v1
kind: Namespace
metadata:
  name: ibm-spectrum-scale-csi-driver
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "0"
