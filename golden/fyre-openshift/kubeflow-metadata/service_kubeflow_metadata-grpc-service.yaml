apiVersion: v1
kind: Service
metadata:
  name: metadata-grpc-service
  namespace: kubeflow
  labels:
    app.kubernetes.io/name: metadata-grpc
spec:
  ports:
  - name: grpc
    port: 8080
    targetPort: grpc
  selector:
    app.kubernetes.io/name: metadata-grpc
