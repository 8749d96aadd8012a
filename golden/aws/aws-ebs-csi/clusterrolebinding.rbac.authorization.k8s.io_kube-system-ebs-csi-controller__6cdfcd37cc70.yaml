apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-system:ebs-csi-controller
roleRef:
  kind: ClusterRole
  name: kube-system:ebs-csi-controller
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: ebs-csi-controller
  namespace: kube-system
