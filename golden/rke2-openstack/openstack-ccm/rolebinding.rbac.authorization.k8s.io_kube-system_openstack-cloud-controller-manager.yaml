apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: openstack-cloud-controller-manager
  namespace: kube-system
  annotations:
    argocd.argoproj.io/sync-wave: "0"
roleRef:
  kind: Role
  name: openstack-cloud-controller-manager
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: openstack-cloud-controller-manager
  namespace: kube-system
