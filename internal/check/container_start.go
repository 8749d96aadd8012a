package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

// ContainerStart names this rule.
const ContainerStart findings.Rule = "container-start"

var containerStartRule = Rule{
	ID: ContainerStart, run: containerStart,
	Summary: "A container's command, probes or settings would keep it from running.",
}

// containerStart finds the mistakes that end in CrashLoopBackOff.
func containerStart(x *index) {
	for _, w := range x.workloads {
		if x.unreadable[w.Object] {
			continue
		}
		for spec := range objects.Containers(w.pod) {
			c := startingContainer{x.provided(), configContainer{w, spec, configMountsOf(w.pod, spec)}}
			c.judge()
		}
		sharedPorts(x, w)
	}
}

type startingContainer struct {
	*providers
	configContainer
}

// onHostNetwork is all that the probes of a container depend on outside it.
type onHostNetwork bool

// writesKey is a container of a pod, and whether that is a Job's.
type writesKey struct {
	container *doc.Node
	isJob     bool
}

func (c startingContainer) judge() {
	unlessSound(c.index, c.spec, onHostNetwork(c.w.pod.Get("hostNetwork").IsTrue()), c.probes)
	if holdsOf(c.spec, "runs a program of its choice", runsOwnProgram) {
		c.commands()
	} else {
		unlessSound(c.index, c.spec, topic("arguments"), c.commands)
	}
	unlessSound(c.index, c.w.pod, writesKey{c.spec, c.w.Is("batch", "Job")}, c.writes)
	c.imageNeeds()
	unlessSound(c.index, c.spec, topic("heap"), c.heap)
}

// runsOwnProgram reports whether a container, a probe or a hook names a program, which may be a mounted file.
func runsOwnProgram(container *doc.Node) bool {
	return container.Get("command").Len() > 0 || len(probeAndHookCommands(container)) > 0
}

// fail reports an error, or a warning if it is not certain or the workload is only a template for now.
// The messages quote no argument, which may hold a secret.
func (c startingContainer) fail(at *doc.Node, certain bool, message, fix string) {
	c.reportAbout(c.w, c.w.Errorf(ContainerStart, at, "%s", message).WithFix(fix).AsWarningIf(!certain || !makesPods(c.index, c.w)))
}

func (c startingContainer) warn(at *doc.Node, message, fix string) { c.fail(at, false, message, fix) }

func (c startingContainer) probes() {
	// The first of these that is set decides how long the program has to start.
	for _, field := range []string{"startupProbe", "livenessProbe"} {
		probe := c.spec.Get(field)
		if !probe.IsSet() {
			continue
		}
		if probe.Get("failureThreshold").IntOr(0) == 1 && probe.Get("initialDelaySeconds").IntOr(0) == 0 && !probe.Get("exec").IsSet() {
			c.warn(probe.Get("failureThreshold"),
				fmt.Sprintf("The %s allows one try, with no delay. Unless the program listens at once, the kubelet would kill it each time it starts.", field),
				"raise failureThreshold until it covers the start, or set initialDelaySeconds")
		}
		break
	}
	if c.w.pod.Get("hostNetwork").IsTrue() {
		return
	}
	for _, field := range []string{"startupProbe", "livenessProbe", "readinessProbe"} {
		for _, action := range []string{"httpGet", "tcpSocket"} {
			if host := c.spec.Get(field, action, "host"); slices.Contains([]string{"localhost", "127.0.0.1", "::1", "0.0.0.0"}, host.Str()) {
				c.warn(host, fmt.Sprintf("The kubelet sends the %s from the node, so %s is the node and not the pod. The probe would fail.", field, host.Str()),
					"remove host, and have the program listen on the pod's address; or use an exec probe")
			}
		}
	}
}

var (
	javaHeapFlag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-Xmx(\d{1,9})([kKmMgG])\b`) })
	nodeHeapFlag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`--max[-_]old[-_]space[-_]size=(\d{1,9})()\b`) })
)

// heap finds a runtime that is allowed more memory than its container. It runs until the heap grows, so that is a warning.
func (c startingContainer) heap() {
	limit := c.spec.Get("resources", "limits", "memory")
	if !limit.IsSet() {
		return
	}
	// Of several flags, the last one counts.
	var at *doc.Node
	var flag []string
	for _, n := range slices.Concat(slices.Collect(c.spec.All("env", doc.Each, "value")), argvOf(c.spec)) {
		var matches [][]string
		if strings.Contains(n.Str(), "-Xmx") {
			matches = javaHeapFlag().FindAllStringSubmatch(n.Str(), -1)
		} else if strings.Contains(n.Str(), "--max") {
			matches = nodeHeapFlag().FindAllStringSubmatch(n.Str(), -1)
		}
		if len(matches) > 0 {
			at = n
			flag = matches[len(matches)-1]
		}
	}
	if at == nil {
		return
	}
	heap := resource.MustParse(flag[1] + strings.ToUpper(cmp.Or(flag[2], "m")) + "i")
	if memory, err := resource.ParseQuantity(limit.Text()); err == nil && memory.Sign() > 0 && heap.Cmp(memory) >= 0 {
		c.warn(at, fmt.Sprintf("%s lets the heap alone fill the container's memory limit of %s, so the program would be OOMKilled before it ran short of heap.", flag[0], limit.Text()),
			"lower the heap to about three quarters of the limit, or raise the limit")
	}
}

// sharedPorts finds a port that two containers declare. They share one network, but a declaration may be idle.
func sharedPorts(x *index, w *workload) {
	if w.pod.Get("hostNetwork").IsTrue() || w.pod.Get("containers").Len()+w.pod.Get("initContainers").Len() < 2 {
		return // On the node's network the API server refuses it.
	}
	sidecars := slices.DeleteFunc(slices.Clone(w.pod.Get("initContainers").Items()), func(c *doc.Node) bool { return !isSidecar(c) })
	owners := map[string]*doc.Node{}
	for _, c := range slices.Concat(sidecars, w.pod.Get("containers").Items()) {
		for _, port := range c.Get("ports").Items() {
			number := port.Get("containerPort").Text() + "/" + transportOf(port)
			if owner := owners[number]; owner != nil && owner != c {
				x.report(w.Errorf(ContainerStart, port.Get("containerPort"),
					`The containers %s and %s both declare port %s, and share one network. The second to listen would fail with "address already in use".`,
					owner.Get("name").Str(), c.Get("name").Str(), number).WithFix("have one of them listen on another port, or remove the idle declaration").AsWarning())
			}
			owners[number] = c
		}
	}
}
