package check

import (
	"slices"

	"sluice.dev/sluice/internal/doc"
)

// isSidecar reports whether an init container keeps running beside the others.
func isSidecar(container *doc.Node) bool { return container.Get("restartPolicy").Str() == "Always" }

// runningContainers returns the containers, and then the sidecars.
func runningContainers(pod *doc.Node) []*doc.Node {
	running := slices.Clip(pod.Get("containers").Items())
	for _, container := range pod.Get("initContainers").Items() {
		if isSidecar(container) {
			running = append(running, container)
		}
	}
	return running
}

// argvOf returns a container's command and then its arguments.
func argvOf(container *doc.Node) []*doc.Node {
	return slices.Concat(container.Get("command").Items(), container.Get("args").Items())
}

// runsOneContainer reports whether nothing but one program can listen in the pod.
func (w *workload) runsOneContainer() bool {
	return w.pod.Get("containers").Len() == 1 && !slices.ContainsFunc(w.pod.Get("initContainers").Items(), isSidecar) && !w.mayGainContainers()
}
