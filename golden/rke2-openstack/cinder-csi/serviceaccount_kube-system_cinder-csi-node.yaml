apiVersion: v1
kind: ServiceAccount
metadata:
  name: cinder-csi-node
  namespace: kube-system
  annotations:
    argocd.argoproj.io/sync-wave: "100"
automountServiceAccountToken: false
