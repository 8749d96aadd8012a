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
