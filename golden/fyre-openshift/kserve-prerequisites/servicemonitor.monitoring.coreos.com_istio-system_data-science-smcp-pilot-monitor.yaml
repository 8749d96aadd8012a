apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: data-science-smcp-pilot-monitor
  namespace: istio-system
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "0"
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/part-of: kserve-prerequisites
spec:
  endpoints:
  - interval: 30s
    port: http-monitoring
  selector:
    matchLabels:
      istio: pilot
  targetLabels:
  - app
