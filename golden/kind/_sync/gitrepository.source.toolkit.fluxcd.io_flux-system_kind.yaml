apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: kind
  namespace: flux-system
spec:
  interval: 1m
  ref:
    branch: hydrated/kind
  url: https://git.example.com/platform/hydrated.git
