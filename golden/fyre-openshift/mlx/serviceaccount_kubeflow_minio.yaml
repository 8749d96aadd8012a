apiVersion: v1
kind: ServiceAccount
metadata:
  name: minio
  namespace: kubeflow
automountServiceAccountToken: false
