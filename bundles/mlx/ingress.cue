package mlx

import "sluice.dev/sluice/cue/kube"

let ingress = kube.#Ingress & {
	name:     "mlx"
	values:   #values.ingress
	instance: #instance
	cluster:  #cluster
	paths: {(_uiPath): "mlx-ui", (_apiPath): "mlx-api"}
}

objects:  ingress.objects
requires: ingress.requires
