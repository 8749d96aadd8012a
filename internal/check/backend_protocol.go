package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
)

// BackendProtocol names this rule.
const BackendProtocol findings.Rule = "backend-protocol"

var backendProtocolRule = Rule{
	ID: BackendProtocol, run: backendProtocol,
	Summary: "A route speaks a protocol that its pods do not.",
}

// A wireProtocol is what one end of a connection speaks.
type wireProtocol struct {
	tls, grpc bool
	// because says how the pods show it, as a clause.
	because string
}

// A proxyProtocol is what a proxy speaks to the pods, and how a user changes that.
type proxyProtocol struct {
	wireProtocol
	// at is the setting that chose it, if the route has one.
	at                     *doc.Node
	toTLS, toPlain, toGRPC string
}

// backendProtocol gives only warnings, since a port may serve several protocols, and a controller has settings of its own.
func backendProtocol(x *index) {
	t := x.traffic()
	for _, route := range t.routes() {
		if !x.isRendered(route) {
			continue
		}
		t.checkRoutePort(route)
		for _, backend := range t.backendsOf(route) {
			t.checkBackendProtocol(backend)
		}
	}
}

// checkRoutePort finds a Route that leaves the router to pick among a Service's ports.
func (t *traffic) checkRoutePort(route *objects.Object) {
	if !route.Is(routeGroup, "Route") || route.Get("spec", "port").IsSet() {
		return
	}
	to := route.Get("spec", "to", "name")
	service := t.find("", "Service", route.Namespace(), to.Str())
	if service == nil {
		return
	}
	ports := service.Get("spec", "ports").Items()
	if slices.ContainsFunc(ports, func(port *doc.Node) bool {
		return transportOf(port) == "TCP" && !podPortOf(port).Equal(podPortOf(ports[0]))
	}) {
		t.warn(route.Errorf(BackendProtocol, to, "The Route names no port and the %s has several, so requests may go to the wrong one.", service.Blame()).
			WithFixf("set spec.port.targetPort to one of %s", strings.Join(textsOfItems(service.Get("spec", "ports"), "name"), ", ")))
	}
}

func (t *traffic) checkBackendProtocol(b serviceBackend) {
	if needsUDP := b.From.Kind() == "UDPRoute"; needsUDP != (transportOf(b.port) == "UDP") {
		t.warn(b.From.Errorf(BackendProtocol, b.At, "Port %s of the %s is %s, which this route cannot carry.", b.port.Get("port").Text(), b.service.Blame(), transportOf(b.port)).
			WithFix("name another port, or change that port's protocol"))
		return
	}
	sent, known := t.protocolSentTo(b)
	if !known {
		return
	}
	for _, endpoint := range t.endpointsOf(b.service, b.port) {
		served := t.protocolServedAt(endpoint, b.port)
		if served.because == "" || endpoint.mayGainContainers() {
			continue
		}
		var problem, fix string
		switch {
		case served.tls && !sent.tls:
			problem = "in plain text, but %s, so they would fail with 400 or 502, or be redirected for ever"
			fix = sent.toTLS
		case !served.tls && !served.grpc && sent.tls:
			problem = "over TLS, but %s, so the handshake would fail"
			fix = sent.toPlain
		case served.grpc && !sent.grpc && !sent.tls && sent.toGRPC != "":
			problem = "over HTTP/1.1, but %s, so gRPC calls would fail"
			fix = sent.toGRPC
		default:
			continue
		}
		t.warn(b.From.Errorf(BackendProtocol, cmp.Or(sent.at, b.At), "Requests would reach port %d of the %s %s.",
			endpoint.number, endpoint.Blame(), fmt.Sprintf(problem, served.because)).WithFix(fix))
		return
	}
}

// protocolServedAt goes by the probes, and then by names and numbers. It gives no reason if nothing tells.
func (t *traffic) protocolServedAt(e podEndpoint, servicePort *doc.Node) wireProtocol {
	if served, isArgoCD := t.argoCDProtocol(e); isArgoCD {
		return served
	}
	for _, probe := range e.networkProbes() {
		switch {
		case probe.port != e.number:
		case probe.handler == "grpc":
			return wireProtocol{grpc: true, because: "its probe there uses gRPC"}
		case probe.at.Get("scheme").Str() == "HTTPS":
			return wireProtocol{tls: true, because: "its probe there uses HTTPS"}
		case probe.handler == "httpGet":
			return wireProtocol{because: "its probe there uses plain HTTP"}
		}
	}
	// The container's name comes first: a Service's port 443 often leads to plain HTTP, for a load balancer that ends TLS.
	name := strings.ToLower(cmp.Or(e.declared.Get("name").Str(), servicePort.Get("appProtocol").Str(), servicePort.Get("name").Str()))
	words := strings.Split(name, "-")
	named := fmt.Sprintf("that port is named %q", name)
	switch {
	case slices.Contains(words, "https") && e.number != 80 && e.number != 8080:
		return wireProtocol{tls: true, because: named}
	case words[0] == "grpc" && !slices.Contains(words, "web") && !slices.Contains(words, "gateway"):
		return wireProtocol{grpc: true, because: named}
	case e.number == 443 || e.number == 8443 && name != "http":
		return wireProtocol{tls: true, because: "that is a port for TLS"}
	case e.number == 80 || e.number == 8080 && (name == "http" || name == ""):
		return wireProtocol{because: "that is a port for plain HTTP"}
	}
	return wireProtocol{}
}

// argoCDProtocol knows that argocd-server answers its probes in plain HTTP, and redirects every other such request.
func (t *traffic) argoCDProtocol(e podEndpoint) (served wireProtocol, isArgoCD bool) {
	if e.number != 8080 || !strings.Contains(e.container.Get("image").Str(), "argo") {
		return served, false
	}
	settings := t.settingsOf(e.workload, e.container)
	if !slices.ContainsFunc(settings, func(s containerSetting) bool {
		return s.source == fromArgument && strings.HasSuffix(s.value, "argocd-server")
	}) {
		return served, false
	}
	if t.controllerEnables([]controllerPod{{e.workload, e.container}}, "insecure") {
		return wireProtocol{because: "argocd-server is told to be insecure"}, true
	}
	return wireProtocol{tls: true, because: "argocd-server demands TLS unless server.insecure is set"}, true
}

// protocolSentTo is false where the proxy or its choice is not known.
func (t *traffic) protocolSentTo(b serviceBackend) (proxyProtocol, bool) {
	switch b.From.Kind() {
	case "Route":
		sent := protocolNamed(b.From.Get("spec", "tls", "termination"))
		sent.toTLS = "set spec.tls.termination to reencrypt or passthrough"
		sent.toPlain = "set spec.tls.termination to edge"
		return sent, true
	case "IngressRoute":
		return traefikProtocol(b, b.Holder.Get("scheme"), "set scheme: %s beside the Service's name"), true
	case "HTTPRoute", "GRPCRoute":
		return t.gatewayProtocol(b)
	case "Ingress":
		if controller := t.controllerOf(b.From); controller != nil {
			return ingressProtocol(b, controller)
		}
	}
	return proxyProtocol{}, false
}

// protocolNamed reads the words that controllers have for a protocol. With none, they all speak plain HTTP.
func protocolNamed(at *doc.Node) proxyProtocol {
	name := strings.ToLower(at.Str())
	return proxyProtocol{at: at, wireProtocol: wireProtocol{
		tls:  slices.Contains([]string{"https", "grpcs", "http2", "reencrypt", "passthrough"}, name),
		grpc: slices.Contains([]string{"grpc", "grpcs", "http2", "h2c"}, name),
	}}
}

func ingressProtocol(b serviceBackend, controller *kinds.IngressController) (proxyProtocol, bool) {
	key := controller.Prefix + controller.Protocol
	sent := protocolNamed(annotationAt(b.From, key))
	sent.toTLS = "add the annotation " + key + ": HTTPS"
	sent.toPlain = "remove the annotation " + key + ", or name a port that serves TLS"
	switch controller.Name {
	case "nginx":
		if passthrough := annotationAt(b.From, controller.Prefix+"ssl-passthrough"); passthrough.Text() == "true" {
			sent.tls = true
			sent.at = passthrough
			sent.toPlain = "remove this annotation, or name a port that serves TLS"
		}
		sent.toGRPC = "add the annotation " + key + ": GRPC"
		return sent, !containsAny(strings.ToLower(sent.at.Str()), "auto_http", "fcgi") && !containsAny(b.From.Get("metadata", "annotations").String(), "grpc_pass", "proxy_pass")
	case "alb":
		if own := annotationAt(b.service, key); own != nil {
			sent.tls = protocolNamed(own).tls
		}
		sent.grpc = protocolNamed(cmp.Or(annotationAt(b.service, key+"-version"), annotationAt(b.From, key+"-version"))).grpc
		sent.toGRPC = "add the annotation " + key + "-version: GRPC"
	case "traefik":
		key = controller.Prefix + "service.serversscheme"
		sent = traefikProtocol(b, annotationAt(b.service, key), "give the Service the annotation "+key+": %s")
		sent.at = nil
	case "gce":
		return gkeProtocol(b), true
	case "openshift":
		sent.toTLS = "add the annotation " + key + ": reencrypt"
	}
	return sent, controller.Protocol != "" || controller.Name == "traefik"
}

// traefikProtocol allows for Traefik choosing TLS by the Service's port. how is a format for the fix.
func traefikProtocol(b serviceBackend, scheme *doc.Node, how string) proxyProtocol {
	sent := protocolNamed(scheme)
	if scheme.Str() == "" {
		sent.tls = b.port.Get("port").IntOr(0) == 443 || strings.HasPrefix(b.port.Get("name").Str(), "https")
	}
	sent.toTLS = fmt.Sprintf(how, "https")
	sent.toPlain = fmt.Sprintf(how, "http")
	sent.toGRPC = fmt.Sprintf(how, "h2c")
	return sent
}

func gkeProtocol(b serviceBackend) proxyProtocol {
	const key = "cloud.google.com/app-protocols"
	var byPort map[string]string
	stated := cmp.Or(annotationAt(b.service, key), annotationAt(b.service, "service.alpha.kubernetes.io/app-protocols"))
	_ = json.Unmarshal([]byte(stated.Str()), &byPort) // ingress-controller reports what is not JSON.
	name := b.port.Get("name").Str()
	fix := func(protocol string) string {
		return fmt.Sprintf(`give the Service the annotation %s: '{%q: %q}'`, key, name, protocol)
	}
	return proxyProtocol{wireProtocol: protocolNamed(doc.String(byPort[name])).wireProtocol, toTLS: fix("HTTPS"), toPlain: fix("HTTP"), toGRPC: fix("HTTP2") + ", and serve TLS"}
}

// gatewayProtocol is false where an implementation's own means may choose the protocol.
func (t *traffic) gatewayProtocol(b serviceBackend) (proxyProtocol, bool) {
	sent := proxyProtocol{
		toTLS:   "add a BackendTLSPolicy for the Service, or name a port that serves plain HTTP",
		toPlain: "remove the Service from its BackendTLSPolicy, or name a port that serves TLS",
		toGRPC:  "use a GRPCRoute, or set appProtocol: kubernetes.io/h2c on the Service's port",
	}
	sent.grpc = b.From.Kind() == "GRPCRoute" || strings.HasPrefix(b.port.Get("name").Str(), "grpc")
	for _, policy := range t.ofKind(gatewayGroup, "BackendTLSPolicy") {
		for _, target := range policy.Get("spec", "targetRefs").Items() {
			section := target.Get("sectionName")
			if policy.Namespace() == b.service.Namespace() && target.Get("name").Str() == b.service.Name() && (section == nil || section.Equal(b.port.Get("name"))) {
				sent.tls = true
			}
		}
	}
	return sent, !b.port.Get("appProtocol").IsSet() && len(t.ofKind(istioGroup, "DestinationRule")) == 0 && !hasAnnotationUnder(b.service, "konghq.com/")
}
