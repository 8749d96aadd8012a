package kube

// #IngressValues is the value by which an environment shapes an #Ingress.
#IngressValues: {
	enabled: bool

	// The instance's name under the cluster's domain when absent.
	host?: #Name

	// An existing TLS Secret for the host.
	tlsSecret?: #Name
	annotations: [string]: string
}

// #Ingress serves some paths on one host. Use both outputs.
#Ingress: I={
	name!:   string
	values!: #IngressValues
	instance!: {name: string, namespace: string}
	cluster!: {domain?: string, ...}

	// The Service for each prefix. Its port is named http.
	paths!: [string]: string

	// Empty means no Ingress: a rule with no host would answer for every name that reaches the cluster.
	host: [
		if !I.values.enabled {""},
		if I.values.host != _|_ {I.values.host},
		if I.cluster.domain != _|_ {"\(I.instance.name).\(I.cluster.domain)"},
		"",
	][0]

	objects: #Objects
	requires: {...}

	if I.host != "" {
		objects: Ingress: (I.name): {
			for key, value in I.values.annotations {
				metadata: {annotations: {(key): value, ...}, ...}
			}
			spec: {
				rules: [{
					host: I.host
					http: paths: [for prefix, to in I.paths {path: prefix, pathType: "Prefix", backend: service: {name: to, port: name: "http"}}]
				}]
				if I.values.tlsSecret != _|_ {
					tls: [{hosts: [I.host], secretName: I.values.tlsSecret}]
				}
				...
			}
			...
		}
		if I.values.tlsSecret != _|_ {
			requires: existing: {
				Secret: {"\(I.instance.namespace)/\(I.values.tlsSecret)": keys: ["tls.crt", "tls.key"], ...}
				...
			}
		}
	}
}
