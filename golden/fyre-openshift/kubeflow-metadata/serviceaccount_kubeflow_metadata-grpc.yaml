apiVersion: v1
kind: ServiceAccount
metadata:
  name: metadata-grpc
  namespace: kubeflow
automountServiceAccountToken: false
