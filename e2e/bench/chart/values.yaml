cluster: unnamed
replicas: 1
image: {repository: registry.example.com/operator, tag: ""}
components:
  controller: {port: 8080, args: [--workers=4]}
  gateway: {port: 8081, args: [--timeout=30s]}
  exporter: {port: 9090, args: []}
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 256Mi}
settings: |
  cluster: {{ .Values.cluster }}
  release: {{ .Release.Name }}
