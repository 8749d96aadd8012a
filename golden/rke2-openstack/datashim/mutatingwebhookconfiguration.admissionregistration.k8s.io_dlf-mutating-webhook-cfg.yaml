apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: dlf-mutating-webhook-cfg
  annotations:
    argocd.argoproj.io/sync-wave: "100"
webhooks:
- name: mpod.datashim.io
  admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: webhook-server
      namespace: dlf
      path: /mutate-v1-pod
      port: 443
  failurePolicy: Fail
  namespaceSelector:
    matchLabels:
      monitor-pods-datasets: enabled
  objectSelector:
    matchExpressions:
    - key: app.kubernetes.io/name
      operator: NotIn
      values:
      - dataset-operator
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - pods
  sideEffects: None
