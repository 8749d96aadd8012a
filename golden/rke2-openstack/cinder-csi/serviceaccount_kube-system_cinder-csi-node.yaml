apiVersion: v1
kind: ServiceAccount
metadata:
  name: cinder-csi-node
  namespace: kube-system
automountServiceAccountToken: false
