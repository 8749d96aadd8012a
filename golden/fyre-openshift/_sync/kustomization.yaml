apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- application.argoproj.io_openshift-gitops_fyre-openshift.yaml
