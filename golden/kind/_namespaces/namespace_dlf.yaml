apiVersion: v1
kind: Namespace
metadata:
  name: dlf
  labels:
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
