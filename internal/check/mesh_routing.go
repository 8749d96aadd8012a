package check

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
	"sluice.dev/sluice/internal/text"
)

// MeshRouting names this rule.
const MeshRouting findings.Rule = "mesh-routing"

var meshRoutingRule = Rule{
	ID: MeshRouting, run: meshRouting,
	Summary: "An Istio route, subset or gateway leads nowhere.",
}

type meshCheck struct {
	*providers
	// rules holds the DestinationRules by their full host, and external the hosts of ServiceEntries.
	rules      map[string][]*objects.Object
	external   []string
	candidates candidates
}

// meshRouting gives only warnings: a mesh may span clusters, and its configuration is often spread over several repositories.
func meshRouting(x *index) {
	m := meshCheck{providers: x.provided(), candidates: newCandidates(x), rules: map[string][]*objects.Object{}}
	for _, o := range x.ofKind(istioGroup, "DestinationRule") {
		host := fullHost(o.Get("spec", "host").Str(), o.Namespace())
		m.rules[host] = append(m.rules[host], o)
	}
	for _, o := range x.ofKind(istioGroup, "ServiceEntry") {
		for _, host := range o.Get("spec", "hosts").Strs() {
			m.external = append(m.external, fullHost(host, o.Namespace()))
		}
	}
	for _, o := range x.ofKind(istioGroup, "VirtualService") {
		m.boundHosts(o)
		for destination := range o.Root.All("spec", doc.Each, doc.Each, "route", doc.Each, "destination") {
			m.destination(o, destination)
		}
	}
	for _, o := range x.ofKind(istioGroup, "Gateway") {
		m.gateway(o)
	}
	for _, o := range x.ofKind("", "Service") {
		m.portProtocols(o)
	}
}

func (m meshCheck) warn(finding findings.Finding) { m.report(finding.AsWarning()) }

const serviceDomain = ".svc.cluster.local"

// fullHost expands a host as Istio does: only a name without a dot is short for a Service.
func fullHost(host, namespace string) string {
	if host == "*" || strings.Contains(host, ".") {
		return host
	}
	return host + "." + namespace + serviceDomain
}

// boundHosts requires each gateway of a VirtualService to have a server for one of its hosts.
func (m meshCheck) boundHosts(o *objects.Object) {
	hosts := o.Get("spec", "hosts")
	for _, ref := range m.referencesOf(o) {
		gateway := m.get(ref.To)
		if gateway == nil || hosts.Len() == 0 {
			continue
		}
		var offered []string
		var servers []*doc.Node
		for _, server := range gateway.Get("spec", "servers").Items() {
			offered = append(offered, server.Get("hosts").Strs()...)
			if slices.ContainsFunc(server.Get("hosts").Strs(), func(host string) bool { return serverAdmits(gateway, host, o) }) {
				servers = append(servers, server)
			}
		}
		onlyHTTP := o.Get("spec", "http").Len() > 0 && o.Get("spec", "tls").Len()+o.Get("spec", "tcp").Len() == 0
		if len(servers) == 0 {
			m.warn(o.Errorf(MeshRouting, hosts, "The %s serves only %s, so it would ignore these routes and answer 404.", gateway.Blame(), text.Some(offered)).
				WithFix("use one of those hosts, or add this one to a server of the Gateway"))
		} else if onlyHTTP && !slices.ContainsFunc(servers, readsHTTP) {
			m.warn(o.Errorf(MeshRouting, o.Get("spec", "http"), "The %s passes these hosts' traffic on without reading it as HTTP, so no http route would match.", gateway.Blame()).
				WithFix("write tls or tcp routes, or give the server the protocol HTTPS and the TLS mode SIMPLE"))
		}
	}
}

// serverAdmits reports whether a Gateway's [NAMESPACE/]HOST takes a VirtualService.
func serverAdmits(gateway *objects.Object, offered string, o *objects.Object) bool {
	if namespace, host, limited := strings.Cut(offered, "/"); limited {
		if namespace != "*" && namespace != o.Namespace() && (namespace != "." || gateway.Namespace() != o.Namespace()) {
			return false
		}
		offered = host
	}
	return slices.ContainsFunc(o.Get("spec", "hosts").Strs(), func(host string) bool {
		return meshHostsOverlap(offered, host) || meshHostsOverlap(offered, fullHost(host, o.Namespace()))
	})
}

func readsHTTP(server *doc.Node) bool {
	protocol := strings.ToUpper(server.Get("port", "protocol").Str())
	return !slices.Contains([]string{"MONGO", "MYSQL", "TCP", "TLS"}, protocol) && !strings.HasSuffix(server.Get("tls", "mode").Str(), "PASSTHROUGH")
}

func (m meshCheck) destination(o *objects.Object, destination *doc.Node) {
	at := destination.Get("host")
	host := fullHost(at.Str(), o.Namespace())
	if at.Str() == "" || slices.ContainsFunc(m.external, func(entry string) bool { return meshHostsOverlap(entry, host) }) {
		return
	}
	rest, isService := strings.CutSuffix(host, serviceDomain)
	name, namespace, _ := strings.Cut(strings.TrimSuffix(rest, ".svc"), ".")
	id := providedID("", "Service", namespace, name)
	held, found := m.provide(id)
	switch {
	case !isService && found && namespace != "":
		m.warn(o.Errorf(MeshRouting, at, "Istio takes a host with a dot for a full name, and knows no service %s, so requests would get 503.", host).
			WithFixf("write %s.%s%s", name, namespace, serviceDomain))
	case !isService:
	case !found:
		if maker, _ := m.runtimeMaker(reference{from: o, to: id}); maker == nil && !m.required(id, "") {
			m.warn(o.Errorf(MeshRouting, at, "Nothing provides the Service %s, so requests would get 503.", refs.DeclaredName(id)).WithFix(m.fixMissing(id)))
		}
	case held.rendered != nil:
		m.destinationPort(o, destination, held.rendered)
		m.subset(o, destination.Get("subset"), host, held.rendered)
	}
}

func (m meshCheck) destinationPort(o *objects.Object, destination *doc.Node, service *objects.Object) {
	ports := textsOfItems(service.Get("spec", "ports"), "port")
	number := destination.Get("port", "number")
	if number.IsSet() && len(ports) > 0 && !slices.Contains(ports, number.Text()) {
		m.warn(o.Errorf(MeshRouting, number, "The %s has no port %s, so requests would get 503.", service.Blame(), number.Text()).
			WithFixf("use the Service's own port: %s", strings.Join(ports, " or ")))
	}
	// Without a number, Istio uses the port on which the request came in.
	throughGateway := slices.ContainsFunc(o.Get("spec", "gateways").Strs(), func(name string) bool { return name != "mesh" })
	if !number.IsSet() && len(ports) > 1 && throughGateway && !slices.Contains(ports, "80") && !slices.Contains(ports, "443") {
		m.warn(o.Errorf(MeshRouting, destination, "The %s has several ports and this names none, so requests through a gateway would get 503.", service.Blame()).
			WithFixf("set port.number to %s", strings.Join(ports, " or ")))
	}
}

func (m meshCheck) subset(o *objects.Object, at *doc.Node, host string, service *objects.Object) {
	if at.Str() == "" {
		return
	}
	var names []string
	for _, rule := range m.rules[host] {
		if subset := rule.Get("spec", "subsets").Find("name", at.Str()); subset != nil {
			m.subsetPods(rule, subset, service)
			return
		}
		names = append(names, textsOfItems(rule.Get("spec", "subsets"), "name")...)
	}
	m.warn(o.Errorf(MeshRouting, at, "No known DestinationRule for %s has the subset %q, so requests would get 503.", host, at.Str()).
		WithFix(offerNames(at.Str(), names, "define the subset in a DestinationRule for that host")))
}

func (m meshCheck) subsetPods(rule *objects.Object, subset *doc.Node, service *objects.Object) {
	pods := m.podsBehind(service)
	selector := selectorInEitherForm(subset.Get("labels"))
	// Argo Rollouts and its like put labels of their own on pods.
	if len(pods) > 0 && !slices.ContainsFunc(pods, func(w *workload) bool { return w.custom || selector.matches(w.labels) }) {
		m.warn(rule.Errorf(MeshRouting, selector.at, "No pod behind the %s has these labels, so requests for the subset %q would get 503 \"no healthy upstream\".", service.Blame(), subset.Get("name").Str()).
			WithFixf("use the pods' labels, or put %s on the pod template of the %s", lackedLabels(selector, pods[0].labels), pods[0].Blame()))
	}
}

// gateway looks for what each server needs beside the gateway's pods, which are often in another namespace than the Gateway.
func (m meshCheck) gateway(o *objects.Object) {
	var proxies []*objects.Object
	for _, chosen := range selectionsOf(o) {
		proxies = append(proxies, m.candidates.pickedBy(chosen)...)
	}
	for _, server := range o.Get("spec", "servers").Items() {
		m.credential(o, server.Get("tls", "credentialName"), proxies)
		m.gatewayPort(o, server.Get("port", "number"), proxies)
	}
}

func (m meshCheck) credential(o *objects.Object, at *doc.Node, proxies []*objects.Object) {
	if at.Str() == "" || strings.Contains(at.Str(), "://") {
		return
	}
	// With no pod in sight, only the label of Istio's own gateway tells where they run.
	namespaces := []string{"istio-system", "istio-ingress"}
	if len(proxies) > 0 {
		namespaces = []string{proxies[0].Namespace()}
	} else if o.Get("spec", "selector", "istio").Str() != "ingressgateway" || containsAny(o.Namespace(), "istio", "gateway", "ingress") {
		namespaces = []string{o.Namespace(), "istio-system", "istio-ingress", ""}
	}
	for _, proxy := range proxies {
		namespaces = append(namespaces, proxy.Namespace())
	}
	for _, namespace := range namespaces {
		id := providedID("", "Secret", namespace, at.Str())
		if _, found := m.provide(id); found || m.required(id, "") {
			return
		}
	}
	id := providedID("", "Secret", namespaces[0], at.Str())
	m.warn(o.Errorf(MeshRouting, at, "Istio reads this Secret in the namespace of the gateway's pods, and nothing provides %s, so TLS connections would be reset.", refs.DeclaredName(id)).
		WithFix("put the Secret in the namespace of the gateway's pods, or declare " + declaration(id)))
}

func (m meshCheck) gatewayPort(o *objects.Object, number *doc.Node, proxies []*objects.Object) {
	if len(proxies) == 0 || !number.IsSet() {
		return
	}
	var front *objects.Object
	for _, service := range m.ofKind("", "Service") {
		if !slices.ContainsFunc(m.podsBehind(service), func(w *workload) bool { return slices.Contains(proxies, w.Object) }) {
			continue
		}
		front = cmp.Or(front, service)
		ports := service.Get("spec", "ports")
		if slices.Contains(slices.Concat(textsOfItems(ports, "port"), textsOfItems(ports, "targetPort")), number.Text()) {
			return
		}
	}
	if front != nil {
		m.warn(o.Errorf(MeshRouting, number, "The gateway's %s has no port %s, so nothing would reach this server.", front.Blame(), number.Text()).
			WithFix("add the port to that Service, or use one that it has"))
	}
}

// nonHTTPPorts holds the well-known ports of protocols that break when they are read as HTTP.
var nonHTTPPorts = map[int64]string{443: "tls", 1883: "tcp", 3306: "tcp", 5432: "tcp", 5672: "tcp", 6379: "tcp", 8443: "tls", 9092: "tcp", 11211: "tcp", 27017: "tcp"}

// portProtocols finds a port whose name declares the wrong protocol to Istio.
func (m meshCheck) portProtocols(service *objects.Object) {
	for _, port := range service.Get("spec", "ports").Items() {
		at := cmp.Or(port.Get("appProtocol"), port.Get("name"))
		declared, _, _ := strings.Cut(at.Str(), "-")
		// A named targetPort hides the number on which the program listens.
		actual := nonHTTPPorts[podPortOf(port).IntOr(0)]
		if declared == "http" && actual != "" && slices.ContainsFunc(m.podsBehind(service), func(w *workload) bool { return m.meshOf(w) == istio }) {
			m.warn(service.Errorf(MeshRouting, at, "This tells Istio that the port speaks plain HTTP. If it speaks what port %s usually does, the proxy would reset its connections.", podPortOf(port).Text()).
				WithFixf("set appProtocol: %s on the port", actual))
		}
	}
}
