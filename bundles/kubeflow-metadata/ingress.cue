package metadata

import "sluice.dev/sluice/cue/kube"

let ingress = kube.#Ingress & {
	name:     "metadata-ui"
	values:   #values.ingress
	instance: #instance
	cluster:  #cluster

	// The UI passes API calls on to both servers, so one path is enough.
	paths: "/": "metadata-ui"
}

objects:  ingress.objects
requires: ingress.requires

if #values.ingress.enabled && ingress.host == "" {
	_refusedHost: error("the Ingress needs a host: set ingress.host, or cluster.domain")
}
