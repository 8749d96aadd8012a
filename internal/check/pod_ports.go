package check

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// A declaredPort is an item of a container's ports.
type declaredPort struct {
	container, at *doc.Node
	name, number  *doc.Node
	transport     string
}

func readPort(container, at *doc.Node) declaredPort {
	return declaredPort{container: container, at: at, name: at.Get("name"), number: at.Get("containerPort"), transport: transportOf(at)}
}

// isCalled reports whether a name or a number stands for the port.
func (p declaredPort) isCalled(target *doc.Node) bool {
	return target.IsSet() && (p.name.Equal(target) || p.number.Equal(target))
}

// isPortName leaves a quoted number to the rule about invalid values.
func isPortName(port *doc.Node) bool {
	return strings.Trim(port.Str(), "0123456789") != ""
}

// portsOfPod returns the ports of all its containers. The caller must not change them.
func portsOfPod(pod *doc.Node) []declaredPort {
	return doc.Derive(pod, topic("ports"), func() (ports []declaredPort) {
		for container := range objects.Containers(pod) {
			for _, at := range container.Get("ports").Items() {
				ports = append(ports, readPort(container, at))
			}
		}
		return ports
	})
}

func portNames(pod *doc.Node) (names []string) {
	for _, port := range portsOfPod(pod) {
		if port.name.Text() != "" {
			names = append(names, port.name.Text())
		}
	}
	return names
}

func (w *workload) portNumbers() (numbers []string) {
	for _, port := range portsOfPod(w.pod) {
		if port.number.Text() != "" {
			numbers = append(numbers, port.number.Text())
		}
	}
	return numbers
}

func (w *workload) declaresPorts() bool {
	return slices.ContainsFunc(portsOfPod(w.pod), func(port declaredPort) bool { return port.number.Text() != "" })
}

// namesPort takes a name that is not empty.
func (w *workload) namesPort(name string) bool {
	return slices.ContainsFunc(portsOfPod(w.pod), func(port declaredPort) bool { return port.name.Str() == name })
}

// A podEndpoint is a port of a workload's pods.
type podEndpoint struct {
	*workload
	number    int64
	transport string
	// container and declared are nil if no container declares the port.
	container, declared *doc.Node
}

// endpointAt resolves a port's name or number. The number is 0 for a name that no container has.
func (w *workload) endpointAt(target *doc.Node, transport string) podEndpoint {
	endpoint := podEndpoint{workload: w, number: target.IntOr(0), transport: transport}
	for _, port := range portsOfPod(w.pod) {
		if port.isCalled(target) && (endpoint.declared == nil || port.transport == transport) {
			endpoint.number = port.number.IntOr(0)
			endpoint.container = port.container
			endpoint.declared = port.at
		}
	}
	return endpoint
}
