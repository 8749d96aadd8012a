apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: mlx-9e1c8290
  namespace: kubeflow
  annotations:
    argocd.argoproj.io/sync-wave: "200"
spec:
  host: mlx.apps.ml.example.com
  path: /mlx
  port:
    targetPort: http
  to:
    kind: Service
    name: mlx-ui
