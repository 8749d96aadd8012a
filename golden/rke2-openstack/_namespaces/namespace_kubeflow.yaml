apiVersion: v1
kind: Namespace
metadata:
  name: kubeflow
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "0"
  labels:
    pod-security.kubernetes.io/warn: baseline
