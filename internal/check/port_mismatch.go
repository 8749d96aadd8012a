package check

import (
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

// PortMismatch names this rule.
const PortMismatch findings.Rule = "port-mismatch"

var portMismatchRule = Rule{
	ID: PortMismatch, run: portMismatch,
	Summary: "A Service leads to a port on which its pods do not listen.",
}

// portMismatch gives only warnings, since a program may listen where nothing says so.
func portMismatch(x *index) {
	t := x.traffic()
	for _, o := range slices.Concat(x.ofKind("", "Endpoints"), x.ofKind("discovery.k8s.io", "EndpointSlice")) {
		t.checkEndpointNames(o)
	}
	reached := t.reached()
	for _, w := range x.allWorkloads() {
		if w.mayGainContainers() {
			continue
		}
		listeners := t.listenersOf(w)
		t.checkLoopback(w, listeners, reached[w])
		t.checkStatedPort(w, listeners, reached[w])
		for _, port := range reached[w] {
			t.checkTransport(port, reached[w])
			t.checkNamesake(port, reached[w])
		}
	}
}

func reachesNumber(reached []reachedPort, number int64) bool {
	return slices.ContainsFunc(reached, func(r reachedPort) bool { return r.number == number })
}

// checkLoopback finds a listener on 127.0.0.1 that a Service or a probe has to reach.
func (t *traffic) checkLoopback(w *workload, listeners []statedListener, reached []reachedPort) {
	for _, listener := range listeners {
		if !isLoopback(listener.host) {
			continue
		}
		// Beside another container, only a name such as --listen shows that it is no client's setting.
		if !w.runsOneContainer() && (listener.port == 0 || !containsAny(listener.word(), "listen", "bind")) || listener.port == 0 && !listener.main {
			continue
		}
		isOpen := func(other statedListener) bool {
			return !isLoopback(other.host) && (other.port == listener.port && listener.port != 0 || other.host != "" && other.main && listener.port == 0)
		}
		if slices.ContainsFunc(listeners, isOpen) || listener.port != 0 && t.timesMentioned(w, listener.port) > 1 && !w.runsOneContainer() {
			continue
		}
		needs := func(number int64) bool { return number == listener.port || listener.port == 0 }
		caller := ""
		if i := slices.IndexFunc(reached, func(r reachedPort) bool { return needs(r.number) }); i >= 0 {
			caller = "the " + reached[i].service.Blame().String()
		} else if slices.ContainsFunc(w.networkProbes(), func(p networkProbe) bool { return needs(p.port) }) {
			caller = "the kubelet's probes"
		} else {
			continue
		}
		t.warn(listener.holder.Errorf(PortMismatch, listener.at, "%s makes the program listen on %s alone, so connections from %s would be refused.", listener.name, listener.host, caller).
			WithFix("listen on 0.0.0.0"))
	}
}

// checkStatedPort finds pods that, by their own settings or probes, listen on a port which no Service leads to.
func (t *traffic) checkStatedPort(w *workload, listeners []statedListener, reached []reachedPort) {
	stated := slices.IndexFunc(listeners, func(l statedListener) bool { return l.main && l.port != 0 && !isLoopback(l.host) })
	// Where the pods declare other ports and not this one, missing-reference says so.
	if stated < 0 && w.declaresPorts() {
		return
	}
	reached = slices.DeleteFunc(slices.Clone(reached), func(r reachedPort) bool { return r.declared == nil && isHeadless(r.service) })
	if len(reached) == 0 || !w.runsOneContainer() {
		return
	}
	first := reached[0]
	probes := w.networkProbes()
	if stated < 0 && len(probes) == 0 || first.declared == nil && w.declaresPorts() && !w.maySupply(first.service) ||
		slices.ContainsFunc(reached, func(r reachedPort) bool { return t.timesMentioned(w, r.number) > 0 }) {
		return
	}
	probed := slices.ContainsFunc(probes, func(p networkProbe) bool { return reachesNumber(reached, p.port) })
	if stated < 0 {
		if !probed && probes[0].port != 0 {
			t.warn(first.service.Errorf(PortMismatch, podPortOf(first.port),
				"This leads to port %d of the %s, whose probes use port %d. Unless it listens on both, connections would be refused.", first.number, w.Blame(), probes[0].port).
				WithFixf("set targetPort: %d, or declare port %d on the container", probes[0].port, first.number))
		}
		return
	}
	listener := listeners[stated]
	// A port that is declared beside the one that is reached is a second listener.
	if first.declared != nil && w.endpointAt(doc.Int(listener.port), "TCP").declared != nil {
		return
	}
	if probed || isPortName(podPortOf(first.port)) {
		t.warn(listener.holder.Errorf(PortMismatch, listener.at, "%s makes the program listen on port %d, but the %s leads to port %d, so connections would be refused.",
			listener.name, listener.port, first.service.Blame(), first.number).WithFix("use one port here, in containerPort, in the probes and in the Service's targetPort"))
		return
	}
	t.warn(first.service.Errorf(PortMismatch, podPortOf(first.port), "This leads to port %d, but %s makes the %s listen on port %d, so connections would be refused.",
		first.number, listener.name, w.Blame(), listener.port).WithFixf("set targetPort: %d", listener.port))
}

// checkTransport finds a Service's port whose protocol is not that of the container's.
func (t *traffic) checkTransport(r reachedPort, reached []reachedPort) {
	declared := transportOf(r.declared)
	if r.declared == nil || declared == r.transport {
		return
	}
	if isPortName(podPortOf(r.port)) {
		t.warn(r.service.Errorf(PortMismatch, podPortOf(r.port), "This port is %s, but the port of that name on the %s is %s, so it would have no endpoints.", r.transport, r.Blame(), declared).
			WithFix("give both ports the same protocol, or use the port's number"))
		return
	}
	// A container's port that is left at TCP says little, and a Service may carry both protocols.
	servesBoth := slices.ContainsFunc(reached, func(other reachedPort) bool { return other.number == r.number && other.transport == declared })
	if r.declared.Get("protocol").IsSet() && !servesBoth {
		t.warn(r.service.Errorf(PortMismatch, r.port, "This port is %s, but the %s declares port %d as %s, so nothing would answer.", r.transport, r.Blame(), r.number, declared).
			WithFixf("set protocol: %s", declared))
	}
}

// checkNamesake finds one port of several that misses the container's port of the same name.
func (t *traffic) checkNamesake(r reachedPort, reached []reachedPort) {
	if r.declared != nil || isHeadless(r.service) {
		return
	}
	meant := r.endpointAt(r.port.Get("name"), r.transport)
	if meant.declared == nil || reachesNumber(reached, meant.number) || !r.maySupply(r.service) || t.timesMentioned(r.workload, r.number) > 0 {
		return
	}
	t.warn(r.service.Errorf(PortMismatch, podPortOf(r.port), "This leads to port %d, but the %s declares its port %q as %d, so connections would be refused.",
		r.number, r.Blame(), r.port.Get("name").Str(), meant.number).WithFixf("set targetPort: %s", r.port.Get("name").Str()))
}

// checkEndpointNames finds endpoints that are written by hand, and that the Service would not use: the two are joined by the ports' names.
func (t *traffic) checkEndpointNames(o *objects.Object) {
	name := o.Name()
	ports := slices.Collect(o.Root.All("subsets", doc.Each, "ports", doc.Each))
	if o.Kind() == "EndpointSlice" {
		name = o.Get("metadata", "labels", "kubernetes.io/service-name").Str()
		ports = o.Get("ports").Items()
	}
	service := t.find("", "Service", o.Namespace(), name)
	if service == nil || len(ports) == 0 || isHeadless(service) {
		return
	}
	wanted := service.Get("spec", "ports").Items()
	isWanted := func(port *doc.Node) bool {
		return slices.ContainsFunc(wanted, func(own *doc.Node) bool { return own.Get("name").Str() == port.Get("name").Str() })
	}
	if len(wanted) > 0 && !slices.ContainsFunc(ports, isWanted) {
		t.warn(o.Errorf(PortMismatch, ports[0], "No port here has the name of a port of the %s, so that would have no endpoints.", service.Blame()).
			WithFixf("use the same name on both ports; the Service's is %q", wanted[0].Get("name").Str()))
	}
}
