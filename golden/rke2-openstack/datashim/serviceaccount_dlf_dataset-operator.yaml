apiVersion: v1
kind: ServiceAccount
metadata:
  name: dataset-operator
  namespace: dlf
