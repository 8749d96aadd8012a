apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata:
  name: spectrumscale.csi.ibm.com
spec:
  attachRequired: true
  podInfoOnMount: true
