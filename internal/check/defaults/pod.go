package defaults

import (
	"cmp"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/images"
	"sluice.dev/sluice/internal/kube/objects"
)

const defaultFileMode = 0o644

var podDefaults = table{
	"dnsPolicy":                     doc.String("ClusterFirst"),
	"restartPolicy":                 doc.String("Always"),
	"schedulerName":                 doc.String("default-scheduler"),
	"terminationGracePeriodSeconds": doc.Int(30),

	"volumes.*.configMap.defaultMode":   doc.Int(defaultFileMode),
	"volumes.*.downwardAPI.defaultMode": doc.Int(defaultFileMode),
	"volumes.*.projected.defaultMode":   doc.Int(defaultFileMode),
	"volumes.*.secret.defaultMode":      doc.Int(defaultFileMode),
	"volumes.*.hostPath.type":           doc.String(""),

	"volumes.*.downwardAPI.items.*.fieldRef.apiVersion":                     doc.String("v1"),
	"volumes.*.ephemeral.volumeClaimTemplate.spec.volumeMode":               doc.String("Filesystem"),
	"volumes.*.projected.sources.*.downwardAPI.items.*.fieldRef.apiVersion": doc.String("v1"),
	"volumes.*.projected.sources.*.serviceAccountToken.expirationSeconds":   doc.Int(3600),
}

var containerDefaults = table{
	"env.*.valueFrom.fieldRef.apiVersion": doc.String("v1"),
	"lifecycle.*.httpGet.path":            doc.String("/"),
	"lifecycle.*.httpGet.scheme":          doc.String("HTTP"),
	"ports.*.protocol":                    doc.String("TCP"),
	"terminationMessagePath":              doc.String("/dev/termination-log"),
	"terminationMessagePolicy":            doc.String("File"),
}

var probeDefaults = table{
	"failureThreshold": doc.Int(3),
	"grpc.service":     doc.String(""),
	"httpGet.path":     doc.String("/"),
	"httpGet.scheme":   doc.String("HTTP"),
	"periodSeconds":    doc.Int(10),
	"successThreshold": doc.Int(1),
	"timeoutSeconds":   doc.Int(1),
}

// PodSpec returns a pod's spec with the defaults that it gets in a template too.
func PodSpec(pod *doc.Node) *doc.Node {
	pod = podDefaults.fill(pod)
	pod = objects.UpdateContainers(pod, func(container *doc.Node) *doc.Node {
		container = containerDefaults.fill(container)
		for _, probe := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
			container = container.Update(probeDefaults.fill, probe)
		}
		return Fill(container, "imagePullPolicy", doc.String(PullPolicy(container.Get("image").Str())))
	})
	// The server copies the account's name to a deprecated field, and back again if the name is dropped.
	account := cmp.Or(pod.Get("serviceAccountName"), pod.Get("serviceAccount"))
	return pod.Set(account, "serviceAccountName").Set(account, "serviceAccount")
}

// barePod adds the defaults that only a Pod gets.
func barePod(pod *doc.Node) *doc.Node {
	onHost := pod.Get("hostNetwork").IsTrue()
	return objects.UpdateContainers(Fill(pod, "enableServiceLinks", doc.Bool(true)), func(container *doc.Node) *doc.Node {
		container = container.Update(RequestLimits, "resources")
		if !onHost {
			return container
		}
		return container.Update(func(port *doc.Node) *doc.Node { return Fill(port, "hostPort", port.Get("containerPort")) }, "ports", doc.Each)
	})
}

// RequestLimits makes a Pod's container request what it limits, unless it says otherwise.
func RequestLimits(resources *doc.Node) *doc.Node {
	for _, limit := range resources.Get("limits").Fields() {
		if !resources.Get("requests", limit.Key).IsSet() {
			resources = resources.Set(limit.Value, "requests", limit.Key)
		}
	}
	return resources
}

// PullPolicy returns the policy of a container that states none.
func PullPolicy(image string) string {
	if _, tag := images.Split(image); tag == "latest" || tag == "" && !strings.Contains(image, "@") {
		return "Always"
	}
	return "IfNotPresent"
}
