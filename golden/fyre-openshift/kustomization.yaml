apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- _namespaces
- datashim
- kserve-prerequisites
- kubeflow-metadata
- mlx
- spectrum-scale-csi
