apiVersion: v1
kind: ConfigMap
metadata:
  name: metadata-db-configmap
  namespace: kubeflow
data:
  mysql_database: metadb
