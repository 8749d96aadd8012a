apiVersion: v1
kind: ServiceAccount
metadata:
  name: openstack-cloud-controller-manager
  namespace: kube-system
  annotations:
    argocd.argoproj.io/sync-wave: "0"
