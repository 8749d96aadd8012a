apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- secret_flux-system_aws.public-key.yaml
- kustomization.kustomize.toolkit.fluxcd.io_flux-system_aws.yaml
- kustomization.kustomize.toolkit.fluxcd.io_flux-system_aws-aws-ebs-csi.yaml
- kustomization.kustomize.toolkit.fluxcd.io_flux-system_aws-datashim.yaml
- kustomization.kustomize.toolkit.fluxcd.io_flux-system_aws-kubeflow-metadata.yaml
- kustomization.kustomize.toolkit.fluxcd.io_flux-system_aws-mlx.yaml
- kustomization.kustomize.toolkit.fluxcd.io_flux-system_aws.namespaces.yaml
- ocirepository.source.toolkit.fluxcd.io_flux-system_aws.yaml
