apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace_dlf.yaml
- namespace_ibm-spectrum-scale-csi-driver.yaml
- namespace_kubeflow.yaml
