{{- range $component, $own := .Values.components }}
{{- $it := dict "root" $ "component" $component }}
{{- $settings := tpl $.Values.settings $ }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "operator.metadata" $it | nindent 2 }}
data:
  settings.yaml: {{ quote $settings }}
---
apiVersion: v1
kind: Service
metadata: {{- include "operator.metadata" $it | nindent 2 }}
spec:
  selector: {{- include "operator.selector" $it | nindent 4 }}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "operator.metadata" $it | nindent 2 }}
spec:
  replicas: {{ $.Values.replicas }}
  selector:
    matchLabels: {{- include "operator.selector" $it | nindent 6 }}
  template:
    metadata:
      labels: {{- include "operator.labels" $it | nindent 8 }}
      annotations: {checksum/settings: {{ sha256sum $settings | quote }}}
    spec:
      serviceAccountName: {{ include "operator.name" $it }}
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      volumes: [{name: settings, configMap: {name: {{ include "operator.name" $it }}}}]
      containers:
        - name: {{ $component }}
          image: {{ include "operator.image" $ }}
          args: {{ prepend $own.args (printf "--listen=:%v" $own.port) | toJson }}
          ports: [{name: http, containerPort: {{ $own.port }}}]
          readinessProbe: {httpGet: {path: /ready, port: http}}
          volumeMounts: [{name: settings, mountPath: /etc/operator}]
          resources: {{- toYaml $.Values.resources | nindent 12 }}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
{{- end }}
