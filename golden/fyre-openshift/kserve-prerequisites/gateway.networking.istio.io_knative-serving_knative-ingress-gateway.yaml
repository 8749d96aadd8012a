apiVersion: networking.istio.io/v1beta1
kind: Gateway
metadata:
  name: knative-ingress-gateway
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
    - "*.apps.ml.example.com"
    port:
      name: https
      number: 443
      protocol: HTTPS
    tls:
      credentialName: knative-serving-cert
      mode: SIMPLE
