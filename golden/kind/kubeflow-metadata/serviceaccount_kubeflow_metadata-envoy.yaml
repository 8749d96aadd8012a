apiVersion: v1
kind: ServiceAccount
metadata:
  name: metadata-envoy
  namespace: kubeflow
automountServiceAccountToken: false
