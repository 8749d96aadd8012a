package metadata

import "sluice.dev/sluice/cue/kube"

// The four stateless parts. Clients, and the proxy's built-in config, expect these
// Service names. Every address is a short name, which holds in any namespace.
_servers: {
	"metadata-http": {
		service: {name: "metadata-service", port: 8080}
		port: {name: "http", containerPort: 8080}
		container: {
			image: #values.images.http
			command: ["./server/server"]
			args: [
				"--http_port=\(port.containerPort)",
				"--mysql_service_host=metadata-db",
				"--mysql_service_port=\(_dbPort)",
				"--mysql_service_user=root",
				"--mysql_service_password=$(MYSQL_ROOT_PASSWORD)",
				"--mlmd_db_name=$(MYSQL_DATABASE)",
			]
			env:       _dbEnv
			resources: #values.http.resources
			readinessProbe: {httpGet: {path: "/api/v1alpha1/artifact_types", port: "http"}, timeoutSeconds: 5}
		}
	}
	"metadata-grpc": {
		service: {name: "metadata-grpc-service", port: 8080}
		port: {name: "grpc", containerPort: 8080}
		container: {
			image: #values.images.grpc
			command: ["/bin/metadata_store_server"]
			args: [
				"--grpc_port=\(port.containerPort)",
				"--mysql_config_host=metadata-db",
				"--mysql_config_port=\(_dbPort)",
				"--mysql_config_user=root",
				"--mysql_config_password=$(MYSQL_ROOT_PASSWORD)",
				"--mysql_config_database=$(MYSQL_DATABASE)",
			]
			env:       _dbEnv
			resources: #values.grpc.resources
			readinessProbe: tcpSocket: port: "grpc"
		}
	}
	"metadata-envoy": {
		service: {name: "metadata-envoy-service", port: 9090}
		port: {name: "grpc-web", containerPort: 9090}
		container: {
			image:     #values.images.envoy
			resources: #values.envoy.resources
			readinessProbe: tcpSocket: port: "grpc-web"
		}
	}
	"metadata-ui": {
		service: {name: "metadata-ui", port: 80}
		port: {name: "http", containerPort: 3000}
		container: {
			image: #values.images.ui
			let api = _servers["metadata-http"].service
			let proxy = _servers["metadata-envoy"].service
			env: [
				{name: "METADATA_SERVICE_SERVICE_HOST", value: api.name},
				{name: "METADATA_SERVICE_SERVICE_PORT", value: "\(api.port)"},
				{name: "METADATA_ENVOY_SERVICE_SERVICE_HOST", value: proxy.name},
				{name: "METADATA_ENVOY_SERVICE_SERVICE_PORT", value: "\(proxy.port)"},
			]
			resources: #values.ui.resources
			readinessProbe: httpGet: {path: "/", port: "http"}
		}
	}
}

objects: {
	for app, server in _servers {
		ServiceAccount: (app): automountServiceAccountToken: false

		Service: (server.service.name): kube.#Service & {#app: app, #port: server.service.port, #target: server.port.name}

		Deployment: (app): kube.#Workload & {
			#app: app
			spec: replicas: 1
			spec: template: spec: {
				containers: [server.container & {
					name: app
					ports: [server.port]
					startupProbe: {tcpSocket: port: server.port.name, periodSeconds: 5, failureThreshold: 60}
					livenessProbe: {tcpSocket: port: server.port.name, periodSeconds: 30}
					securityContext: kube.#Restricted & {runAsUser: 65534}
					volumeMounts: [{name: "tmp", mountPath: "/tmp"}]
				}]
				volumes: [{name: "tmp", emptyDir: {}}]
			}
		}
	}
}
