apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ebs-csi-controller
  namespace: kube-system
roleRef:
  kind: Role
  name: ebs-csi-controller
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: ebs-csi-controller
  namespace: kube-system
