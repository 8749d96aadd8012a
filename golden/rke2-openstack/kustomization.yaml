apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- _namespaces
- openstack-ccm
- cinder-csi
- datashim
- kubeflow-metadata
- mlx
