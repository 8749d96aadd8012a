apiVersion: v1
kind: ServiceAccount
metadata:
  name: csi-s3
  namespace: dlf
  annotations:
    argocd.argoproj.io/sync-wave: "100"
automountServiceAccountToken: false
