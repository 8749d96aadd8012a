package check

import (
	"slices"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// A podAddress is a host that one of a pod's settings names.
type podAddress struct {
	containerSetting
	scheme, host string
	// port is 0 if none is stated. portSetting is the setting that states it, which may be another, as DB_PORT is for DB_HOST.
	port        int64
	portSetting containerSetting
}

// dialledPort returns the stated port, or else that of the scheme. A URL in a file may name one of nginx's upstreams, so it gets none.
func (a podAddress) dialledPort() int64 {
	switch {
	case a.port != 0 || a.source == fromFile:
		return a.port
	case a.scheme == "http":
		return 80
	case a.scheme == "https":
		return 443
	}
	return 0
}

// addressesOf returns the hosts that a workload's pods are told to connect to.
func (t *traffic) addressesOf(w *workload) []podAddress {
	addresses, read := t.addresses[w]
	if read {
		return addresses
	}
	for c := range objects.Containers(w.pod) {
		for _, setting := range t.networkSettings(w, c) {
			for _, address := range addressesIn(setting) {
				addresses = append(addresses, withSiblingPort(address, t.settingsOf(w, c)))
			}
		}
	}
	if len(addresses) > 0 {
		t.addresses[w] = addresses
	}
	return addresses
}

func addressesIn(setting containerSetting) (addresses []podAddress) {
	name := setting.word()
	// These name the pod itself, or what it is to accept or leave alone.
	if containsAny(name, "listen", "bind", "advertise", "allow", "noproxy", "origin", "cors", "domain", "audience", "issuer", "image", "dnsname", "altname", "regex") ||
		endsWithAny(name, "password", "secret", "token", "key") {
		return nil
	}
	namesHost := setting.source != fromScript && endsWithAny(name, "host", "hostname", "addr", "address", "server", "servers", "endpoint", "brokers") &&
		!strings.ContainsAny(setting.value, " \n")
	for word := range strings.FieldsFuncSeq(withoutLogins(setting.value), func(r rune) bool { return strings.ContainsRune(" \t\n\"'`,;=[]<>|", r) }) {
		address, valid := parsePodAddress(word)
		if valid && (address.scheme != "" || address.port != 0 || namesHost || strings.Contains(address.host+".", ".svc.")) {
			address.containerSetting = setting
			address.portSetting = setting
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// withoutLogins drops the user and password of each URL, so that no part of one is taken for a host or a port.
func withoutLogins(value string) string {
	if !strings.Contains(value, "@") {
		return value
	}
	words := strings.Fields(value)
	for i, word := range words {
		if start, end := strings.Index(word, "://"), strings.LastIndexByte(word, '@'); start >= 0 && end > start {
			words[i] = word[:start+len("://")] + word[end+1:]
		}
	}
	return strings.Join(words, " ")
}

// parsePodAddress reads [SCHEME://][USER@]HOST[:PORT][/PATH], and keeps neither the user nor the path.
func parsePodAddress(word string) (address podAddress, valid bool) {
	if scheme, rest, isURL := strings.Cut(word, "://"); isURL {
		address.scheme = scheme
		word = strings.TrimLeft(rest, "/")
		if endsWithAny(scheme, "file", "unix", "s3", "s3a", "gs", "sqlite", "oci", "docker", "spiffe") {
			return address, false
		}
	}
	word = word[strings.LastIndexByte(word, '@')+1:]
	if end := strings.IndexAny(word, "/?"); end >= 0 {
		word = word[:end]
	}
	host, port, hasPort := strings.Cut(word, ":")
	address.host = strings.TrimSuffix(host, ".")
	if hasPort {
		address.port = portNumber(port)
	}
	isName := host != "" && host[0] != '.' && host[0] != '-' && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-") == "" && strings.Trim(host, "0123456789.-") != ""
	return address, (isName || host == "127.0.0.1") && (!hasPort || address.port != 0)
}

// portNumber returns 0 for text that is not a port.
func portNumber(text string) int64 {
	number, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0
	}
	return int64(number)
}

// withSiblingPort gives DB_HOST the port in DB_PORT.
func withSiblingPort(address podAddress, settings []containerSetting) podAddress {
	stem, isHost := strings.CutSuffix(strings.TrimSuffix(address.word(), "name"), "host")
	if !isHost || stem == "" || address.port != 0 || address.source == fromFile {
		return address
	}
	for _, sibling := range settings {
		if sibling.source == address.source && (sibling.word() == stem+"port" || sibling.word() == stem+"portnumber") {
			address.port = portNumber(sibling.value)
			address.portSetting = sibling
		}
	}
	return address
}

// A serviceName is a host as the cluster's DNS reads it: [POD.]NAME[.NAMESPACE[.svc...]].
type serviceName struct {
	pod, name, namespace string
	// qualified says that it holds .svc, so that it can be nothing but a Service.
	qualified bool
}

// serviceNameOf is false for a host outside the cluster. The namespace is that of the pod that looks it up.
func (t *traffic) serviceNameOf(host, namespace string) (serviceName, bool) {
	labels := strings.Split(host, ".")
	svc := slices.Index(labels, "svc")
	if svc >= 0 {
		if domain := strings.Join(labels[svc+1:], "."); domain != "" && domain != "cluster.local" {
			return serviceName{}, false
		}
		labels = labels[:svc]
	}
	switch {
	case len(labels) == 1 && svc < 0:
		return serviceName{name: host, namespace: namespace}, true
	case len(labels) == 2 && svc < 0 && t.find("", "Service", namespace, labels[1]) != nil && t.find("", "Service", labels[1], labels[0]) == nil:
		return serviceName{pod: labels[0], name: labels[1], namespace: namespace}, true
	case len(labels) == 2 && (svc >= 0 || t.servicesIn[labels[1]] != nil):
		return serviceName{name: labels[0], namespace: labels[1], qualified: svc >= 0}, true
	case len(labels) == 3 && (svc >= 0 || t.servicesIn[labels[2]] != nil):
		return serviceName{pod: labels[0], name: labels[1], namespace: labels[2], qualified: svc >= 0}, true
	}
	return serviceName{}, false
}

// dialledEndpoints returns the pods' ports that an address leads to.
func (t *traffic) dialledEndpoints(from *workload, address podAddress) (endpoints []podEndpoint) {
	name, inCluster := t.serviceNameOf(address.host, from.Namespace())
	service := t.find("", "Service", name.namespace, name.name)
	if !inCluster || service == nil {
		return nil
	}
	number := address.dialledPort()
	if number != 0 && isHeadless(service) {
		for _, w := range t.podsBehind(service) {
			endpoint := w.endpointAt(doc.Int(number), "TCP")
			endpoint.transport = transportOf(endpoint.declared)
			endpoints = append(endpoints, endpoint)
		}
		return endpoints
	}
	for _, port := range service.Get("spec", "ports").Items() {
		if number == 0 || port.Get("port").IntOr(0) == number {
			endpoints = append(endpoints, t.endpointsOf(service, port)...)
		}
	}
	return endpoints
}
