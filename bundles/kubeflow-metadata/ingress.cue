package metadata

_host: [
	if #values.ingress.host != _|_ {#values.ingress.host},
	if #cluster.domain != _|_ {"\(#instance.name).\(#cluster.domain)"},
	"",
][0]

if #values.ingress.enabled && _host == "" {
	_refusedHost: error("the Ingress needs a host: set ingress.host, or cluster.domain")
}

// The UI passes API calls on to both servers, so one path is enough.
objects: {
	if #values.ingress.enabled {
		Ingress: "metadata-ui": {
			for key, value in #values.ingress.annotations {
				metadata: annotations: (key): value
			}
			spec: rules: [{
				host: _host
				http: paths: [{path: "/", pathType: "Prefix", backend: service: {name: "metadata-ui", port: name: "http"}}]
			}]
			if #values.ingress.tlsSecret != _|_ {
				spec: tls: [{hosts: [_host], secretName: #values.ingress.tlsSecret}]
			}
		}
	}
}

requires: {
	if #values.ingress.enabled if #values.ingress.tlsSecret != _|_ {
		existing: Secret: "\(#instance.namespace)/\(#values.ingress.tlsSecret)": keys: ["tls.crt", "tls.key"]
	}
}
