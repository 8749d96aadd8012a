apiVersion: v1
kind: ServiceAccount
metadata:
  name: dataset-operator
  namespace: dlf
  annotations:
    argocd.argoproj.io/sync-wave: "100"
