apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: default, finalizers: [example.com/keep]}
data: {colour: green, web.ini: "workers = 4\n"}
binaryData: {logo.bin: AAEC}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: frozen, namespace: default}
immutable: true
data: {colour: blue, size: large}
---
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: default}
type: Opaque
immutable: true
data: {user: YWRtaW4=}
stringData: {realm: shop}
---
apiVersion: v1
kind: Secret
metadata: {name: tls, namespace: default}
type: kubernetes.io/tls
data: {tls.crt: Y2VydA==, tls.key: a2V5}
---
apiVersion: v1
kind: Secret
metadata: {name: pull, namespace: default}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: '{"auths": {}}'}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: raw, namespace: default}
spec:
  accessModes: [ReadWriteOncePod]
  volumeMode: Block
  storageClassName: fast
  volumeName: raw
  selector: {matchLabels: {disk: raw}}
  resources: {requests: {storage: 5Gi}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: restored, namespace: default}
spec:
  accessModes: [ReadWriteOnce, ReadOnlyMany]
  volumeMode: Filesystem
  storageClassName: fast
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: monday}
  resources: {requests: {storage: 20Gi}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: raw, labels: {disk: raw}}
spec:
  capacity: {storage: 5Gi}
  accessModes: [ReadWriteOncePod]
  volumeMode: Block
  storageClassName: fast
  persistentVolumeReclaimPolicy: Retain
  local: {path: /dev/sdb}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-1]}]}]}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: shared}
spec:
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteMany]
  persistentVolumeReclaimPolicy: Delete
  mountOptions: [noatime]
  claimRef: {namespace: default, name: shared}
  csi: {driver: disk.example.com, volumeHandle: vol-1, fsType: ext4, nodeStageSecretRef: {name: login, namespace: default}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: disk.example.com
parameters: {type: ssd}
reclaimPolicy: Delete
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
mountOptions: [discard]
allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [north, south]}]}]
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: disk.example.com}
spec:
  attachRequired: true
  podInfoOnMount: true
  storageCapacity: false
  fsGroupPolicy: File
  volumeLifecycleModes: [Persistent, Ephemeral]
  tokenRequests: [{audience: disks, expirationSeconds: 3600}]
