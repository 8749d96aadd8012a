{{/* These take a dict of the chart's `root` and a `component`. */}}
{{- define "operator.name" -}}
{{ printf "%s-%s" .root.Release.Name .component | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "operator.selector" -}}
app.kubernetes.io/instance: {{ .root.Release.Name }}
app.kubernetes.io/component: {{ .component }}
{{- end }}

{{- define "operator.labels" -}}
{{ include "operator.selector" . }}
app.kubernetes.io/name: {{ .root.Chart.Name }}
app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{- define "operator.metadata" -}}
name: {{ include "operator.name" . }}
namespace: {{ .root.Release.Namespace }}
labels: {{- include "operator.labels" . | nindent 2 }}
{{- end }}

{{/* These take the chart's root. */}}
{{- define "operator.group" }}{{ .Chart.Name }}.example.com{{ end }}

{{- define "operator.image" }}{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ end }}
