apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- gitrepository.source.toolkit.fluxcd.io_flux-system_kind.yaml
- kustomization.kustomize.toolkit.fluxcd.io_flux-system_kind.yaml
- kustomization.kustomize.toolkit.fluxcd.io_flux-system_kind-datashim.yaml
- kustomization.kustomize.toolkit.fluxcd.io_flux-system_kind-kubeflow-metadata.yaml
- kustomization.kustomize.toolkit.fluxcd.io_flux-system_kind-mlx.yaml
- kustomization.kustomize.toolkit.fluxcd.io_flux-system_kind.namespaces.yaml
