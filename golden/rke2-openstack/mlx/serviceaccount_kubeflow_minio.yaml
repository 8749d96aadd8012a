apiVersion: v1
kind: ServiceAccount
metadata:
  name: minio
  namespace: kubeflow
  annotations:
    argocd.argoproj.io/sync-wave: "200"
automountServiceAccountToken: false
