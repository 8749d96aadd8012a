apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: aws.namespaces
  namespace: flux-system
spec:
  deletionPolicy: Orphan
  interval: 10m
  path: ./_namespaces
  prune: true
  retryInterval: 1m
  sourceRef:
    kind: OCIRepository
    name: aws
  timeout: 10m
  wait: true
