apiVersion: v1
kind: ServiceAccount
metadata:
  name: metadata-ui
  namespace: kubeflow
automountServiceAccountToken: false
