apiVersion: v1
kind: Service
metadata:
  name: webhook-server
  namespace: dlf
  annotations:
    argocd.argoproj.io/sync-wave: "100"
  labels:
    app.kubernetes.io/name: dataset-operator
spec:
  ports:
  - name: webhook-api
    port: 443
    targetPort: webhook-api
  selector:
    app.kubernetes.io/name: dataset-operator
