apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata:
  name: spectrumscale.csi.ibm.com
  annotations:
    argocd.argoproj.io/sync-wave: "100"
spec:
  attachRequired: true
  podInfoOnMount: true
