package mlx

import "sluice.dev/sluice/cue/kube"

_mysqlPort: 3306

// Over TCP, because the server that sets up a new volume listens only on a socket.
let ping = {
	exec: command: ["mysqladmin", "ping", "--host=127.0.0.1"]
	timeoutSeconds: 5
}

objects: ServiceAccount: mysql: automountServiceAccountToken: false

objects: PersistentVolumeClaim: "mysql-pv-claim": kube.#Claim & {#storage: #values.mysql.storage}

objects: Service: mysql: kube.#Service & {#app: "mysql", #port: _mysqlPort, #target: "mysql"}

objects: Deployment: mysql: kube.#Workload & {
	#app: "mysql"
	spec: {replicas: 1, strategy: type: "Recreate"}
	spec: template: spec: {
		containers: [{
			name:  "mysql"
			image: #values.images.mysql
			args: ["--ignore-db-dir=lost+found", "--datadir=/var/lib/mysql"]

			// The API can only connect to this database, as root, with no password.
			env: [
				{name: "MYSQL_DATABASE", value: "mlpipeline"},
				{name: "MYSQL_ALLOW_EMPTY_PASSWORD", value: "true"},
			]
			ports: [{name: "mysql", containerPort: _mysqlPort}]
			startupProbe: ping & {periodSeconds: 5, failureThreshold: 60}
			livenessProbe: ping & {periodSeconds: 30}
			readinessProbe:  ping
			resources:       #values.mysql.resources
			securityContext: kube.#Root
			volumeMounts: [{name: "data", mountPath: "/var/lib/mysql"}]
		}]
		volumes: [{name: "data", persistentVolumeClaim: claimName: "mysql-pv-claim"}]
	}
}

// With no password, the network is the database's only guard.
objects: NetworkPolicy: mysql: spec: {
	podSelector: matchLabels: kube.#Labels & {#app: "mysql"}
	policyTypes: ["Ingress"]
	ingress: [{from: [{podSelector: {}}], ports: [{port: _mysqlPort}]}]
}
