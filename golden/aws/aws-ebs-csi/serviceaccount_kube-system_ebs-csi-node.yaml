apiVersion: v1
kind: ServiceAccount
metadata:
  name: ebs-csi-node
  namespace: kube-system
