apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-system:ebs-csi-node
roleRef:
  kind: ClusterRole
  name: kube-system:ebs-csi-node
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: ebs-csi-node
  namespace: kube-system
