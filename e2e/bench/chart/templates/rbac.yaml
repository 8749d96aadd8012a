{{- range $component, $_ := .Values.components }}
{{- $it := dict "root" $ "component" $component }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "operator.metadata" $it | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "operator.metadata" $it | nindent 2 }}
rules:
  - {apiGroups: [{{ include "operator.group" $ }}], resources: [pipelines], verbs: [get, list, watch, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "operator.metadata" $it | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "operator.name" $it }}}
subjects: [{kind: ServiceAccount, name: {{ include "operator.name" $it }}, namespace: {{ $.Release.Namespace }}}]
{{- end }}
---
apiVersion: {{ include "operator.group" . }}/v1
kind: Pipeline
metadata: {{- include "operator.metadata" (dict "root" . "component" "default") | nindent 2 }}
spec:
  stage0: {setting0: {{ .Values.cluster | quote }}}
