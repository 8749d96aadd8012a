package fn

// #Render is a generator for kustomize: it emits one environment of a project.
#Render: {
	_#Envelope
	kind: "Render"
	spec!: {
		// The project's folder, relative to the kustomization's. Defaults to the nearest one upward.
		project?:     string
		environment!: string
	}
}

// #Check is a transformer for kustomize: it changes nothing, and fails the build on an error finding.
#Check: {
	_#Envelope
	kind: "Check"
	spec!: {
		// Both are as in an environment.
		cluster!: {...}
		checks?: {...}
	}
}
