apiVersion: v1
kind: ServiceAccount
metadata:
  name: csi-s3
  namespace: dlf
automountServiceAccountToken: false
