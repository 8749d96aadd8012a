apiVersion: v1
kind: ServiceAccount
metadata:
  name: mysql
  namespace: kubeflow
automountServiceAccountToken: false
