apiVersion: v1
kind: Namespace
metadata:
  name: ibm-spectrum-scale-csi-driver
