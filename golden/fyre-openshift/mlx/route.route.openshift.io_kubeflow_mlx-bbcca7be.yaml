apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: mlx-bbcca7be
  namespace: kubeflow
  annotations:
    argocd.argoproj.io/sync-wave: "200"
spec:
  host: mlx.apps.ml.example.com
  path: /apis/v1alpha1
  port:
    targetPort: http
  to:
    kind: Service
    name: mlx-api
