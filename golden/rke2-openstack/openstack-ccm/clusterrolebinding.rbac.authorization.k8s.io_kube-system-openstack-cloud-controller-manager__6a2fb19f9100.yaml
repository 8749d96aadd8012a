apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-system:openstack-cloud-controller-manager
  annotations:
    argocd.argoproj.io/sync-wave: "0"
roleRef:
  kind: ClusterRole
  name: kube-system:openstack-cloud-controller-manager
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: openstack-cloud-controller-manager
  namespace: kube-system
