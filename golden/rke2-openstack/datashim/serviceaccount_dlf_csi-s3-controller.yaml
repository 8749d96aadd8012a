apiVersion: v1
kind: ServiceAccount
metadata:
  name: csi-s3-controller
  namespace: dlf
  annotations:
    argocd.argoproj.io/sync-wave: "100"
