apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: spectrum-scale
  annotations:
    argocd.argoproj.io/sync-wave: "100"
allowVolumeExpansion: true
parameters:
  volBackendFs: fs1
provisioner: spectrumscale.csi.ibm.com
reclaimPolicy: Delete
