apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: csi-s3-controller
  namespace: dlf
roleRef:
  kind: Role
  name: csi-s3-controller
  apiGroup: rbac.authorization.k8s.io
subjects:
- kind: ServiceAccount
  name: csi-s3-controller
  namespace: dlf
