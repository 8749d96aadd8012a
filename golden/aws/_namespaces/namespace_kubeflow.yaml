apiVersion: v1
kind: Namespace
metadata:
  name: kubeflow
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    pod-security.kubernetes.io/warn: baseline
