package check

import (
	"cmp"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

func serviceTypeOf(service *objects.Object) string {
	return cmp.Or(service.Get("spec", "type").Str(), "ClusterIP")
}

func isHeadless(service *objects.Object) bool {
	return service.Get("spec", "clusterIP").Str() == "None"
}

// servicePortNamed finds a Service's port by name or number. Of two with one number, it prefers that for TCP.
func servicePortNamed(service *objects.Object, wanted string) (found *doc.Node) {
	for _, port := range service.Get("spec", "ports").Items() {
		if wanted != "" && (port.Get("name").Str() == wanted || port.Get("port").Text() == wanted) && (found == nil || transportOf(port) == "TCP") {
			found = port
		}
	}
	return found
}

// podPortOf returns the name or number on the pods that a Service's port leads to.
func podPortOf(servicePort *doc.Node) *doc.Node {
	return cmp.Or(servicePort.Get("targetPort"), servicePort.Get("port"))
}

// transportOf returns the protocol of a port of a Service, a container or a policy.
func transportOf(port *doc.Node) string { return cmp.Or(port.Get("protocol").Str(), "TCP") }

func servicePortKey(port *doc.Node) string { return port.Get("port").Text() + "/" + transportOf(port) }

// podsBehind returns the workloads in sight that a Service selects. The caller must not change the slice.
func (x *index) podsBehind(service *objects.Object) []*workload {
	pods, known := x.behind[service]
	if known {
		return pods
	}
	if selector, selects := selectorOfService(service); selects {
		pods = x.selectable().selectedBy(service.Namespace(), selector)
	}
	x.behind[service] = pods
	return pods
}

// endpointsOf returns where one port of a Service leads. The port may be nil.
func (x *index) endpointsOf(service *objects.Object, port *doc.Node) (endpoints []podEndpoint) {
	if port == nil {
		return nil
	}
	for _, w := range x.podsBehind(service) {
		if endpoint := w.endpointAt(podPortOf(port), transportOf(port)); endpoint.number != 0 {
			endpoints = append(endpoints, endpoint)
		}
	}
	return endpoints
}

func (x *index) allEndpointsOf(service *objects.Object) (endpoints []podEndpoint) {
	for _, port := range service.Get("spec", "ports").Items() {
		endpoints = append(endpoints, x.endpointsOf(service, port)...)
	}
	return endpoints
}
