apiVersion: v1
kind: ServiceAccount
metadata:
  name: mlx-ui
  namespace: kubeflow
automountServiceAccountToken: false
