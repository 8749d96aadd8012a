apiVersion: v1
kind: ServiceAccount
metadata:
  name: cinder-csi-controller
  namespace: kube-system
  annotations:
    argocd.argoproj.io/sync-wave: "100"
