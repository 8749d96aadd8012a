package mlx

// A rule with no host would answer for every name that reaches the cluster, so
// an empty host means no Ingress.
_host: [
	if !#values.ingress.enabled {""},
	if #values.ingress.host != _|_ {#values.ingress.host},
	if #cluster.domain != _|_ {"\(#instance.name).\(#cluster.domain)"},
	"",
][0]

objects: {
	if _host != "" {
		Ingress: mlx: {
			for key, value in #values.ingress.annotations {
				metadata: annotations: (key): value
			}
			spec: rules: [{
				host: _host
				http: paths: [
					{path: _uiPath, pathType: "Prefix", backend: service: {name: "mlx-ui", port: name: "http"}},
					{path: _apiPath, pathType: "Prefix", backend: service: {name: "mlx-api", port: name: "http"}},
				]
			}]
			if #values.ingress.tlsSecret != _|_ {
				spec: tls: [{hosts: [_host], secretName: #values.ingress.tlsSecret}]
			}
		}
	}
}

requires: {
	if _host != "" if #values.ingress.tlsSecret != _|_ {
		existing: Secret: "\(#instance.namespace)/\(#values.ingress.tlsSecret)": keys: ["tls.crt", "tls.key"]
	}
}
