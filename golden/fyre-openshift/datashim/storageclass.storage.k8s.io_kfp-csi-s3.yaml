apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: kfp-csi-s3
  annotations:
    argocd.argoproj.io/sync-wave: "100"
parameters:
  csi.storage.k8s.io/controller-publish-secret-name: kfp-csi-secret
  csi.storage.k8s.io/controller-publish-secret-namespace: kubeflow
  csi.storage.k8s.io/node-publish-secret-name: kfp-csi-secret
  csi.storage.k8s.io/node-publish-secret-namespace: kubeflow
  csi.storage.k8s.io/node-stage-secret-name: kfp-csi-secret
  csi.storage.k8s.io/node-stage-secret-namespace: kubeflow
  csi.storage.k8s.io/provisioner-secret-name: kfp-csi-secret
  csi.storage.k8s.io/provisioner-secret-namespace: kubeflow
  mounter: goofys
provisioner: ch.ctrox.csi.s3-driver
