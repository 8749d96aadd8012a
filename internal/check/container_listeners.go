package check

import (
	"slices"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// A statedListener is a setting that says where a program listens. It may lack the host or the port.
type statedListener struct {
	containerSetting
	host string
	port int64
	// main says that it is about the program's chief port, and not one for metrics or the like.
	main bool
}

// mainListenerWords are the names of the settings for a program's chief port or address, as [containerSetting.word] gives them.
var mainListenerWords = []string{
	"port", "httpport", "serverport", "dserverport", "listenport", "appport", "httplistenport", "serverhttpport", "gfserverhttpport", "quarkushttpport", "flaskrunport", "uvicornport",
	"host", "httphost", "serverhost", "flaskrunhost", "uvicornhost", "addr", "address", "httpaddr", "httpaddress", "serveraddress",
	"bind", "bindaddr", "bindaddress", "bindhost", "bindip", "listen", "listenaddr", "listenaddress", "listenhost", "weblistenaddress",
	"aspnetcoreurls", "aspnetcorehttpports", "urls",
}

func (x *index) listenersOf(w *workload) (listeners []statedListener) {
	for _, c := range w.pod.Get("containers").Items() {
		for _, setting := range x.networkSettings(w, c) {
			if listener, states := listenerIn(setting); states {
				listeners = append(listeners, listener)
			}
		}
	}
	return listeners
}

func listenerIn(setting containerSetting) (statedListener, bool) {
	word := setting.word()
	listener := statedListener{containerSetting: setting, main: slices.Contains(mainListenerWords, word)}
	// A file's sections are not read, so a bare host or port there may be a client's.
	if setting.source == fromFile {
		listener.main = setting.name == "server.port" || setting.name == "server.address" || word == "bind" || word == "bindaddress" ||
			word == "listen" && strings.Contains(setting.at.Str(), "server {")
	}
	if setting.source == fromScript || !listener.main && !containsAny(word, "listen", "bind") && (setting.source == fromFile || !endsWithAny(word, "metricsaddr")) {
		return listener, false
	}
	value, more, _ := strings.Cut(setting.value, " ")
	if _, rest, isURL := strings.Cut(value, "://"); isURL {
		value = strings.TrimSuffix(rest, "/")
	}
	if strings.ContainsAny(value, ",;") || isLoopback(value) && strings.Trim(more, "-:1 ") != "" {
		return listener, false // It lists several addresses.
	}
	colon := strings.LastIndexByte(value, ':')
	listener.port = portNumber(value[colon+1:])
	listener.host = value
	if listener.port != 0 {
		listener.host = value[:max(colon, 0)]
	}
	isLocal := slices.Contains([]string{"", "0.0.0.0", "*", "+", "[::]", "::"}, listener.host) || isLoopback(listener.host)
	return listener, isLocal && value != ""
}

// timesMentioned counts the settings of a pod that hold a port's number.
func (x *index) timesMentioned(w *workload, number int64) (count int) {
	digits := strconv.FormatInt(number, 10)
	for c := range objects.Containers(w.pod) {
		for _, setting := range x.settingsOf(w, c) {
			if strings.Contains(setting.value, digits) && mentionsPort(doc.String(setting.value), digits) {
				count++
			}
		}
	}
	return count
}

// A networkProbe is a probe that the kubelet sends to the pod's address.
type networkProbe struct {
	// handler is the field that holds it: httpGet, tcpSocket or grpc.
	handler string
	at      *doc.Node
	port    int64
}

func (w *workload) networkProbes() (probes []networkProbe) {
	for _, c := range w.pod.Get("containers").Items() {
		for _, probe := range []string{"readinessProbe", "livenessProbe", "startupProbe"} {
			for _, handler := range []string{"httpGet", "tcpSocket", "grpc"} {
				if at := c.Get(probe, handler); at != nil && at.Get("host").Str() == "" {
					probes = append(probes, networkProbe{handler, at, w.endpointAt(at.Get("port"), "TCP").number})
				}
			}
		}
	}
	return probes
}
