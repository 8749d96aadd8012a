package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// namesWithinPods follows a container's references to its own ports and variables.
func (r *referenceCheck) namesWithinPods() {
	for _, w := range r.workloads {
		// An operator adds ports and variables.
		if w.IsOperatorPod() || r.unreadable[w.Object] {
			continue
		}
		judge := func() {
			for c := range objects.Containers(w.pod) {
				r.containerPorts(w, c)
				r.laterVariables(w, c)
				r.subPathVariables(w, c)
				r.binaryVariables(w, c)
			}
		}
		if w.readsConfigMapKeys() {
			judge()
		} else {
			unlessSound(r.index, w.pod, topic("names within the pod"), judge)
		}
	}
}

// readsConfigMapKeys reports whether a variable of w's pods has its value from a key of a ConfigMap.
func (w *workload) readsConfigMapKeys() bool {
	return holdsOf(w.pod, "reads keys of ConfigMaps", func(pod *doc.Node) bool {
		return pod.Any(func(n *doc.Node) bool { return n.Get("configMapKeyRef") != nil })
	})
}

// laterVariables finds a $(NAME) that is defined only further down. It is a warning, since the value may not matter.
func (r *referenceCheck) laterVariables(w *workload, c *doc.Node) {
	if c.Get("envFrom").Len() > 0 {
		return // It may define the name first.
	}
	variables := c.Get("env").Items()
	for i, variable := range variables {
		value := variable.Get("value")
		if !strings.Contains(value.Str(), "$(") {
			continue
		}
		for _, later := range variables[i+1:] {
			name := later.Get("name").Str()
			user := variable.Get("name").Str()
			ref := reference{from: w.Object, at: value, doubtful: true}
			if name != user && strings.Contains(strings.ReplaceAll(value.Str(), "$$", ""), "$("+name+")") && r.isFirst(ref, "$"+name) {
				r.fail(ref, fmt.Sprintf("%s uses $(%s), which is defined after it, so the program would get that text unexpanded.", user, name),
					fmt.Sprintf("move %s above %s", name, user))
			}
		}
	}
}

const containerNotCreated = "so the container would not start (CreateContainerConfigError)"

// subPathVariables finds a subPathExpr whose $(NAME) has no value. It is a warning, since a webhook may add the variable.
func (r *referenceCheck) subPathVariables(w *workload, c *doc.Node) {
	if c.Get("envFrom").Len() > 0 {
		return // It may define the name.
	}
	hasValue := func(name string) bool {
		return slices.ContainsFunc(c.Get("env").Items(), func(variable *doc.Node) bool {
			return variable.Get("name").Str() == name && (variable.Get("value").Text() != "" || variable.Get("valueFrom").IsSet())
		})
	}
	for expression := range c.All("volumeMounts", doc.Each, "subPathExpr") {
		ref := reference{from: w.Object, at: expression, doubtful: true}
		for _, rest := range strings.Split(strings.ReplaceAll(expression.Str(), "$$", ""), "$(")[1:] {
			name, _, closed := strings.Cut(rest, ")")
			if !closed || hasValue(name) || !r.isFirst(ref, "subPathExpr "+name) {
				continue
			}
			r.fail(ref, fmt.Sprintf("The subPathExpr uses $(%s), which the container's `env` gives no value, %s.", name, containerNotCreated),
				fmt.Sprintf("set %s in `env`; the variables of the image and the runtime do not count", name))
		}
	}
}

// binaryVariables finds a variable whose key is in a ConfigMap's binaryData, which the kubelet reads only for volumes.
func (r *referenceCheck) binaryVariables(w *workload, c *doc.Node) {
	for source := range c.All("env", doc.Each, "valueFrom", "configMapKeyRef") {
		key := source.Get("key")
		ref := reference{from: w.Object, at: key, to: providedID("", "ConfigMap", w.Namespace(), source.Get("name").Str()), doubtful: true}
		held, _ := r.provide(ref.to)
		if held.rendered == nil || !held.rendered.Get("binaryData", key.Str()).IsSet() || source.Get("optional").IsTrue() || !r.isFirst(ref, key.Str()) {
			continue
		}
		r.fail(ref, fmt.Sprintf("The ConfigMap %s has the key %q in `binaryData`, and a variable can only come from `data`, %s.", ref.to.Name, key.Str(), containerNotCreated),
			"move the key to `data`, or mount it as a file")
	}
}

// referencePortUsers holds where a container may name one of its own ports.
var referencePortUsers = []struct {
	keys    []string
	outcome string
}{
	{[]string{"livenessProbe"}, "the kubelet could never run the probe (Probe errored)"},
	{[]string{"readinessProbe"}, "the pod would never become Ready"},
	{[]string{"startupProbe"}, "the container would never count as started"},
	{[]string{"lifecycle", "postStart"}, "the container would be killed (FailedPostStartHook)"},
	{[]string{"lifecycle", "preStop"}, "the hook would fail (FailedPreStopHook)"},
}

func (r *referenceCheck) containerPorts(w *workload, c *doc.Node) {
	for _, user := range referencePortUsers {
		handler := c.Get(user.keys...)
		port := cmp.Or(handler.Get("httpGet", "port"), handler.Get("tcpSocket", "port"))
		if !isPortName(port) || c.Get("ports").Find("name", port.Str()) != nil {
			continue
		}
		ref := reference{from: w.Object, at: port, to: objects.ID{Name: c.Get("name").Str()}, doubtful: w.custom}
		if !r.isFirst(ref, port.Str()) {
			continue
		}
		message := fmt.Sprintf("The container %s has no port named %q, so %s.", ref.to.Name, port.Str(), user.outcome)
		for other := range objects.Containers(w.pod) {
			if other.Get("ports").Find("name", port.Str()) != nil {
				message += fmt.Sprintf(" That port belongs to %s, and names do not reach across containers.", other.Get("name").Str())
			}
		}
		r.fail(ref, message, offerNames(port.Str(), textsOfItems(c.Get("ports"), "name"), "use the port's number"))
	}
}
