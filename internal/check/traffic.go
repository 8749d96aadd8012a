package check

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
)

// traffic follows requests from a route, through a Service, to a container's port. The rules about networking share it.
type traffic struct {
	*providers
	// servicesIn holds the Services by namespace.
	servicesIn map[string][]*objects.Object

	// The rest is filled as it is needed.
	addresses   map[*workload][]podAddress
	controllers map[*kinds.IngressController][]controllerPod
	reached     func() map[*workload][]reachedPort
	nginxConfig func() map[string]string
	said        map[trafficSaid]bool
}

// trafficSaid keeps an object that repeats one mistake to one finding.
type trafficSaid struct {
	about   findings.Object
	message string
}

func newTraffic(x *index) *traffic {
	t := &traffic{
		providers:   x.provided(),
		servicesIn:  map[string][]*objects.Object{},
		addresses:   map[*workload][]podAddress{},
		controllers: map[*kinds.IngressController][]controllerPod{},
		said:        map[trafficSaid]bool{},
	}
	t.reached = sync.OnceValue(t.findReachedPorts)
	t.nginxConfig = sync.OnceValue(t.readNginxConfig)
	for _, service := range x.ofKind("", "Service") {
		t.servicesIn[service.Namespace()] = append(t.servicesIn[service.Namespace()], service)
	}
	return t
}

// reportOnce leaves out a repeat, and a finding about an object that the API server could not read.
func (t *traffic) reportOnce(finding findings.Finding) {
	said := trafficSaid{finding.Object, finding.Message}
	if !t.said[said] && !t.unreadable[t.get(objects.Blamed(finding).Scoped(t.kinds))] {
		t.said[said] = true
		t.report(finding)
	}
}

// warn is for what depends on something that Sluice cannot see, as most of a network does.
func (t *traffic) warn(finding findings.Finding) { t.reportOnce(finding.AsWarning()) }

func (t *traffic) ingresses() []*objects.Object { return t.ofKind(networkingGroup, "Ingress") }

func (t *traffic) gatewayRoutes() (routes []*objects.Object) {
	for _, kind := range []string{"HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"} {
		routes = append(routes, t.ofKind(gatewayGroup, kind)...)
	}
	return routes
}

// traefikObjects returns the objects of a kind in either of Traefik's groups.
func (t *traffic) traefikObjects(kind string) []*objects.Object {
	return slices.Concat(t.ofKind("traefik.io", kind), t.ofKind("traefik.containo.us", kind))
}

// routes returns every object that sends outside requests to Services.
func (t *traffic) routes() []*objects.Object {
	return slices.Concat(t.ingresses(), t.ofKind(routeGroup, "Route"), t.gatewayRoutes(), t.traefikObjects("IngressRoute"), t.traefikObjects("IngressRouteTCP"))
}

// A serviceBackend is one port of a Service that an object sends requests to.
type serviceBackend struct {
	refs.Reference
	service *objects.Object
	port    *doc.Node
}

// backendsOf leaves out a Service or a port that is not in sight, which is missing-reference's concern.
func (t *traffic) backendsOf(o *objects.Object) (backends []serviceBackend) {
	for _, ref := range t.referencesOf(o) {
		if ref.To.GroupKind != (objects.GroupKind{Kind: "Service"}) {
			continue
		}
		service := t.get(ref.To)
		if service == nil {
			continue
		}
		port := servicePortNamed(service, cmp.Or(ref.Port(), doc.Int(ref.Entry.DefaultPort)).Text())
		if o.Is(routeGroup, "Route") {
			port = routePortOf(o, service)
		}
		if port != nil {
			backends = append(backends, serviceBackend{ref, service, port})
		}
	}
	return backends
}

// routePortOf allows for a Route's number being the pods' port, not the Service's.
func routePortOf(route, service *objects.Object) *doc.Node {
	wanted := route.Get("spec", "port", "targetPort")
	ports := service.Get("spec", "ports").Items()
	for _, port := range ports {
		if !wanted.IsSet() && len(ports) == 1 || port.Get("name").Equal(wanted) && wanted.IsSet() || podPortOf(port).Equal(wanted) {
			return port
		}
	}
	return nil
}

// annotationAt returns one of an object's annotations, or nil.
func annotationAt(o *objects.Object, key string) *doc.Node {
	return o.Get("metadata", "annotations", key)
}

// commaList returns the items of a list that an annotation holds.
func commaList(value *doc.Node) []string {
	return strings.FieldsFunc(value.Text(), func(r rune) bool { return r == ',' || r == ' ' || r == '\n' })
}

// A reachedPort is a port of some pods, and the port of a Service that leads there.
type reachedPort struct {
	podEndpoint
	service *objects.Object
	port    *doc.Node
}

func (t *traffic) findReachedPorts() map[*workload][]reachedPort {
	reached := make(map[*workload][]reachedPort, len(t.allWorkloads()))
	for _, service := range t.ofKind("", "Service") {
		for _, port := range service.Get("spec", "ports").Items() {
			for _, endpoint := range t.endpointsOf(service, port) {
				reached[endpoint.workload] = append(reached[endpoint.workload], reachedPort{endpoint, service, port})
			}
		}
	}
	return reached
}
