apiVersion: v1
kind: ServiceAccount
metadata:
  name: mlx-api
  namespace: kubeflow
