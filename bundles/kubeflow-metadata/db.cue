package metadata

import "sluice.dev/sluice/cue/kube"

let password = kube.#Secret & {ref: #values.db.secret, namespace: #instance.namespace, keys: ["password"]}

objects:  password.objects
requires: password.requires

_dbPort: 3306

// What the database and its two clients must agree on.
_dbEnv: [
	{name: "MYSQL_DATABASE", valueFrom: configMapKeyRef: {name: "metadata-db-configmap", key: "mysql_database"}},
	kube.#SecretEnv & {name: "MYSQL_ROOT_PASSWORD", #secret: #values.db.secret.name, #key: "password"},
]

objects: ConfigMap: "metadata-db-configmap": data: mysql_database: #values.db.name

objects: ServiceAccount: "metadata-db": automountServiceAccountToken: false

objects: Service: "metadata-db": kube.#Service & {#app: "metadata-db", #port: _dbPort, #target: "mysql"}

// Both probes use TCP, because the server that sets up a new volume listens only on a socket.
let ping = {
	exec: command: ["mysqladmin", "ping", "--host=127.0.0.1"]
	timeoutSeconds: 5
}
let query = {
	exec: command: ["sh", "-c", #"MYSQL_PWD="$MYSQL_ROOT_PASSWORD" mysql --host=127.0.0.1 --user=root --execute='SELECT 1'"#]
	timeoutSeconds: 5
}

objects: Deployment: "metadata-db": kube.#Workload & {
	#app: "metadata-db"
	spec: {replicas: 1, strategy: type: "Recreate"}
	spec: template: spec: {
		containers: [{
			name:  "mysql"
			image: #values.images.db

			// Below the volume's root, where lost+found would stop the first start.
			args: ["--datadir=/var/lib/mysql/datadir"]
			env: _dbEnv
			ports: [{name: "mysql", containerPort: _dbPort}]
			startupProbe: ping & {periodSeconds: 5, failureThreshold: 60}
			livenessProbe: ping & {periodSeconds: 30}
			readinessProbe:  query
			resources:       #values.db.resources
			securityContext: kube.#Root
			volumeMounts: [{name: "data", mountPath: "/var/lib/mysql"}]
		}]
		volumes: [{
			name: "data"
			if #values.db.emptyDir {emptyDir: sizeLimit: #values.db.storage.size}
			if !#values.db.emptyDir {persistentVolumeClaim: claimName: "metadata-mysql"}
		}]
	}
}

objects: {
	if !#values.db.emptyDir {
		PersistentVolumeClaim: "metadata-mysql": kube.#Claim & {#storage: #values.db.storage}
	}
}

if #values.db.emptyDir && #values.db.storage.class != _|_ {
	_refusedClass: error("db.emptyDir makes no claim, so db.storage.class would do nothing: remove one of them")
}

objects: NetworkPolicy: "metadata-db": spec: {
	podSelector: matchLabels: kube.#Labels & {#app: "metadata-db"}
	policyTypes: ["Ingress"]
	ingress: [{
		from: [for client in ["metadata-http", "metadata-grpc"] {podSelector: matchLabels: kube.#Labels & {#app: client}}]
		ports: [{port: _dbPort}]
	}]
}
