package values

import (
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/doc"
)

var (
	probeKeys  = [...]string{"livenessProbe", "readinessProbe", "startupProbe"}
	httpHeader = &format{"an HTTP header's name", "letters, digits and '-'", 0, func(s string) bool { return s != "" && consistsOf(s, isAlphanumeric, "-") }}
)

func (v *validator) containers(p pod) {
	main := p.spec.Get("containers")
	inits := p.spec.Get("initContainers")
	v.unique(main, "name")
	v.unique(inits, "name")
	v.hostPorts(p, main.Items())
	for _, c := range main.Items() {
		v.container(p, c)
		if v.minor < 34 { // 1.34 drops the field, and later versions take it.
			v.forbidden(c.Get("restartPolicy"), "on a container that is not an init container, before Kubernetes 1.35")
		}
		for _, port := range c.Get("ports").Items() {
			host := port.Get("hostPort").IntOr(0)
			own := port.Get("containerPort").IntOr(0)
			if host != 0 && own != 0 && host != own && p.spec.Get("hostNetwork").IsTrue() {
				v.refuse(port.Get("hostPort"), fmt.Sprintf("With `hostNetwork`, `hostPort` must equal `containerPort`, but they are %d and %d", host, own),
					"remove `hostPort`")
			}
		}
	}
	for i, c := range inits.Items() {
		if name := c.Get("name"); name.Str() != "" && main.Find("name", name.Str()) != nil {
			v.refuse(name, "An init container and a container are both named "+quote(name.Str()), "rename one")
		}
		v.hostPorts(p, inits.Items()[i:i+1])
		v.initContainer(c)
		v.container(p, c)
	}
}

func (v *validator) initContainer(c *doc.Node) {
	policy := c.Get("restartPolicy")
	if v.minor < 34 && !v.strictlyOneOf(policy, "Always") || policy.Str() == "Always" {
		return
	}
	for _, key := range append(probeKeys[:], "lifecycle") {
		if n := c.Get(key); n.IsSet() {
			v.refuse(n, "An init container that runs to its end may not have `"+key+"`",
				"remove it, or make the container a sidecar with `restartPolicy: Always`")
		}
	}
}

func (v *validator) container(p pod, c *doc.Node) {
	v.requiredText(c, "name", dnsLabel)
	v.required(c, "image")
	v.image(c.Get("image"))
	v.oneOf(c.Get("imagePullPolicy"), "Always", "IfNotPresent", "Never")
	v.oneOf(c.Get("terminationMessagePolicy"), "File", "FallbackToLogsOnError")
	if v.minor >= 35 {
		v.strictlyOneOf(c.Get("restartPolicy"), "Always", "OnFailure", "Never")
		if !blank(c.Get("restartPolicyRules")) {
			v.required(c, "restartPolicy")
		}
	}
	v.unique(c.Get("ports"), "name")
	for _, port := range c.Get("ports").Items() {
		v.optionalText(port.Get("name"), portName)
		v.required(port, "containerPort")
		v.port(port.Get("containerPort"))
		if host := port.Get("hostPort"); host.IntOr(0) != 0 {
			v.port(host)
		}
		v.oneOf(port.Get("protocol"), "TCP", "UDP", "SCTP")
	}
	v.environment(c)
	v.mounts(p, c)
	v.containerResources(p, c.Get("resources"))
	v.resizePolicy(p, c.Get("resizePolicy"))
	v.containerSecurity(p, c)
	for _, key := range probeKeys {
		v.probe(c.Get(key), key == "readinessProbe")
	}
	v.hook(p, c.Get("lifecycle", "postStart"))
	v.hook(p, c.Get("lifecycle", "preStop"))
}

func (v *validator) resizePolicy(p pod, policies *doc.Node) {
	if v.minor < 33 {
		return
	}
	v.unique(policies, "resourceName")
	for _, policy := range policies.Items() {
		v.required(policy, "resourceName", "restartPolicy")
		v.oneOf(policy.Get("resourceName"), "cpu", "memory")
		restart := policy.Get("restartPolicy")
		v.oneOf(restart, "NotRequired", "RestartContainer")
		if restart.Str() == "RestartContainer" && p.spec.Get("restartPolicy").Str() == "Never" {
			v.refuse(restart, "A resize cannot restart a container of a pod whose `restartPolicy` is Never", "use NotRequired")
		}
	}
}

func (v *validator) probe(probe *doc.Node, readiness bool) {
	if !probe.IsSet() {
		return
	}
	v.handler(probe, "exec", "httpGet", "tcpSocket", "grpc")
	for _, key := range []string{"initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"} {
		v.atLeast(probe.Get(key), 0)
	}
	grace := probe.Get("terminationGracePeriodSeconds")
	if readiness {
		v.forbidden(grace, "on a readiness probe")
	} else if successes := probe.Get("successThreshold"); successes.IntOr(0) > 1 {
		v.refuse(successes, "Only a readiness probe may have a `successThreshold` above 1", "remove `successThreshold`")
	}
	v.atLeast(grace, 1)
}

func (v *validator) hook(p pod, hook *doc.Node) {
	if !hook.IsSet() {
		return
	}
	v.handler(hook, "exec", "httpGet", "tcpSocket", "sleep")
	sleep := hook.Get("sleep")
	seconds := sleep.Get("seconds")
	grace := p.spec.Get("terminationGracePeriodSeconds").IntOr(30)
	switch {
	case !sleep.IsSet():
	case v.minor < 30:
		v.refuse(sleep, "A hook cannot `sleep` before Kubernetes 1.30", "use `exec` with a sleep command")
	case seconds.IntOr(0) > max(grace, 0):
		v.refuse(seconds, fmt.Sprintf("The hook sleeps for %d seconds, but the pod's grace period is %d", seconds.IntOr(0), grace),
			"sleep less, or raise `terminationGracePeriodSeconds`")
	case v.minor < 33:
		v.atLeast(seconds, 1)
	default:
		v.atLeast(seconds, 0)
	}
}

// handler checks the one action of a probe or a hook.
func (v *validator) handler(handler *doc.Node, actions ...string) {
	key := v.exactlyOne(handler, actions...)
	action := handler.Get(key)
	if slices.Contains([]string{"httpGet", "tcpSocket", "grpc"}, key) && v.required(action, "port") {
		v.portOrName(action.Get("port"))
	}
	if key == "exec" {
		v.required(action, "command")
	}
	v.oneOf(action.Get("scheme"), "HTTP", "HTTPS")
	for _, header := range action.Get("httpHeaders").Items() {
		v.requiredText(header, "name", httpHeader)
	}
}
