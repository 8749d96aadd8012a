package immutable

import (
	"cmp"
	"path"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

const defaultFileMode = 0o644

var podDefaults = map[string]*doc.Node{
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

var containerDefaults = map[string]*doc.Node{
	"env.*.valueFrom.fieldRef.apiVersion": doc.String("v1"),
	"lifecycle.*.httpGet.path":            doc.String("/"),
	"lifecycle.*.httpGet.scheme":          doc.String("HTTP"),
	"ports.*.protocol":                    doc.String("TCP"),
	"terminationMessagePath":              doc.String("/dev/termination-log"),
	"terminationMessagePolicy":            doc.String("File"),
}

var probeDefaults = map[string]*doc.Node{
	"failureThreshold": doc.Int(3),
	"grpc.service":     doc.String(""),
	"httpGet.path":     doc.String("/"),
	"httpGet.scheme":   doc.String("HTTP"),
	"periodSeconds":    doc.Int(10),
	"successThreshold": doc.Int(1),
	"timeoutSeconds":   doc.Int(1),
}

// fillPod gives the pod spec at a field the server's defaults.
func fillPod(c *comparison, spec string) {
	fillAll := func(prefix string, defaults map[string]*doc.Node) {
		for field, value := range defaults {
			c.fill(prefix+"."+field, value)
		}
	}
	fillAll(spec, podDefaults)
	for _, containers := range []string{spec + ".containers.*", spec + ".initContainers.*"} {
		fillAll(containers, containerDefaults)
		for _, probe := range []string{".livenessProbe", ".readinessProbe", ".startupProbe"} {
			fillAll(containers+probe, probeDefaults)
		}
		c.edit(containers, func(container *doc.Node) *doc.Node {
			return withDefault(container, "imagePullPolicy", doc.String(pullPolicy(container.Get("image").Str())))
		})
	}

	// The server copies the account's name to a deprecated field, and back again if the name is dropped.
	c.edit(spec, func(pod *doc.Node) *doc.Node {
		return pod.Set(cmp.Or(pod.Get("serviceAccountName"), pod.Get("serviceAccount")), "serviceAccountName").Without("serviceAccount")
	})
	if account, _ := c.get(spec + ".serviceAccountName"); account.IsSet() {
		c.fill(spec+".serviceAccountName", account)
	}
}

func pullPolicy(image string) string {
	name, _, pinned := strings.Cut(image, "@")
	if _, tag, tagged := strings.Cut(path.Base(name), ":"); tag == "latest" || !tagged && !pinned {
		return "Always"
	}
	return "IfNotPresent"
}
