# These limits and webhooks apply to none of the other objects.
apiVersion: v1
kind: Namespace
metadata:
  name: limited
  labels: {team: guests, pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/enforce-version: latest}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: guests, namespace: limited}
spec:
  hard: {pods: "10", requests.cpu: "4", limits.memory: 8Gi}
  scopes: [NotTerminating]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [urgent]}]}
---
apiVersion: v1
kind: LimitRange
metadata: {name: guests, namespace: limited}
spec:
  limits:
  - {type: Container, min: {cpu: 10m}, max: {cpu: "2"}, default: {cpu: 500m}, defaultRequest: {cpu: 100m}, maxLimitRequestRatio: {cpu: "10"}}
  - {type: PersistentVolumeClaim, max: {storage: 10Gi}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 1000
globalDefault: false
preemptionPolicy: PreemptLowerPriority
description: Serves customers.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: buckets}
webhooks:
- name: check.buckets.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  matchPolicy: Equivalent
  timeoutSeconds: 5
  clientConfig: {service: {namespace: default, name: web, path: /check, port: 443}, caBundle: Y2VydA==}
  namespaceSelector: {matchLabels: {team: guests}}
  rules: [{apiGroups: [example.com], apiVersions: [v1], resources: [buckets], operations: [CREATE, UPDATE], scope: Namespaced}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: buckets}
webhooks:
- name: fill.buckets.example.com
  admissionReviewVersions: [v1, v1beta1]
  sideEffects: NoneOnDryRun
  failurePolicy: Ignore
  reinvocationPolicy: IfNeeded
  clientConfig: {url: "https://127.0.0.1:8443/fill"}
  objectSelector: {matchExpressions: [{key: example.com/skip, operator: DoesNotExist}]}
  matchConditions: [{name: named, expression: "object.metadata.name != ''"}]
  rules: [{apiGroups: [example.com], apiVersions: ["*"], resources: [buckets, buckets/status], operations: ["*"]}]
