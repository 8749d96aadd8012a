apiVersion: v1
kind: ServiceAccount
metadata:
  name: metadata-http
  namespace: kubeflow
automountServiceAccountToken: false
