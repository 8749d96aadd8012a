apiVersion: v1
kind: ServiceAccount
metadata:
  name: metadata-db
  namespace: kubeflow
automountServiceAccountToken: false
