apiVersion: v1
kind: Service
metadata:
  name: minio-service
  namespace: kubeflow
  labels:
    app.kubernetes.io/name: minio
spec:
  ports:
  - name: http
    port: 9000
    targetPort: http
  selector:
    app.kubernetes.io/name: minio
