// Package fn describes the configs of the built-in functions, for editors and cue vet.
package fn

// #Config is the config of any built-in function.
#Config: #CloudConfig | #ConfigChecksum | #ControlPlane | #Expose | #HighAvailability | #Images | #KubeletDir | #Labels | #Namespace | #Patch | #PodAdmission | #Remove | #Storage

_#Envelope: {
	apiVersion?: "fn.sluice.dev/v1"

	// Only kustomize needs it.
	metadata?: {...}
}
