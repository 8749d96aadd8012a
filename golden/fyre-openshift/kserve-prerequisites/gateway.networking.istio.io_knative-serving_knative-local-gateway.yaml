apiVersion: networking.istio.io/v1beta1
kind: Gateway
metadata:
  name: knative-local-gateway
  namespace: knative-serving
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "0"
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/part-of: kserve-prerequisites
spec:
  selector:
    knative: ingressgateway
  servers:
  - hosts:
    - "*.svc.cluster.local"
    port:
      name: https
      number: 8081
      protocol: HTTPS
    tls:
      mode: ISTIO_MUTUAL
