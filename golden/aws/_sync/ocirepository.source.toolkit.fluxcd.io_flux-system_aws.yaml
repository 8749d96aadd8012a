apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  name: aws
  namespace: flux-system
spec:
  interval: 1m
  ref:
    tag: latest
  secretRef:
    name: registry-login
  url: oci://registry.example.com/manifests/aws
  verify:
    provider: cosign
    secretRef:
      name: aws.public-key
