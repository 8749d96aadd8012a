package check

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

// JobNeverEnds names this rule.
const JobNeverEnds findings.Rule = "job-never-ends"

var jobNeverEndsRule = Rule{
	ID: JobNeverEnds, run: jobNeverEnds,
	Summary: "A sidecar would keep a Job from completing.",
}

// stopsSidecar holds the signs that a pod ends its own sidecars.
var stopsSidecar = []string{"quitquitquit", "/shutdown", "linkerd-await", "scuttle", "ISTIO_QUIT_API", "pkill", "killall", "docker kill"}

func jobNeverEnds(x *index) {
	for _, w := range x.workloads {
		if w.GroupKind().Group != "batch" || w.pod.Get("shareProcessNamespace").IsTrue() {
			continue
		}
		finding, found := lingeringSidecar(x, w)
		if found && !stopsItsSidecars(x, w) {
			x.report(finding.AsWarning())
		}
	}
}

func stopsItsSidecars(x *index, w *workload) bool {
	return saysAny(w.pod, stopsSidecar...) || slices.ContainsFunc(w.pod.Get("containers").Items(), func(container *doc.Node) bool {
		return containsAny(x.settingsText(w, container), stopsSidecar...)
	})
}

func lingeringSidecar(x *index, w *workload) (finding findings.Finding, found bool) {
	containers := w.pod.Get("containers").Items()
	if i := slices.IndexFunc(containers, runsUntilStopped); i >= 0 && len(containers) > 1 {
		return w.Errorf(JobNeverEnds, containers[i], "Container %q runs until it is stopped, so the Job would never complete.", containers[i].Get("name").Str()).
			WithFix("move it to initContainers with restartPolicy: Always, which makes it a native sidecar"), true
	}
	if at := w.annotations.Get("vault.hashicorp.com/agent-inject"); at.Text() == "true" && w.annotations.Get("vault.hashicorp.com/agent-pre-populate-only").Text() != "true" &&
		w.annotations.Get("vault.hashicorp.com/agent-enable-quit") == nil {
		return w.Errorf(JobNeverEnds, at, "The injected Vault agent runs until it is stopped, so the Job would never complete.").
			WithFix(`annotate the pod template with vault.hashicorp.com/agent-pre-populate-only: "true"`), true
	}
	injector := x.meshOf(w)
	if injector == noMesh || x.hasNativeProxy(w, injector) {
		return finding, false
	}
	unless := "Istio 1.27 and later make it one by default, on Kubernetes 1.33 and later."
	optOut := "label it with " + istioInject + `: "false"`
	if injector == linkerd {
		unless = "Linkerd's own settings may make it one."
		optOut = "with " + linkerdInject + ": disabled"
	}
	return w.Errorf(JobNeverEnds, w.Template(), "%s injects a proxy into these pods. Unless that is a native sidecar, the Job would never complete. %s", injector, unless).
		WithFixf("%s, or %s", nativeProxyFix(injector), optOut), true
}

// runsUntilStopped is false for a program that a script wraps, as the script may end it.
func runsUntilStopped(container *doc.Node) bool {
	line := strings.TrimSpace(objects.CommandLine(container))
	if strings.HasSuffix(line, "sleep infinity") || strings.HasSuffix(line, "tail -f /dev/null") {
		return true
	}
	if containsAny(line, "sh -", ".sh", "timeout ", "--once") {
		return false
	}
	repository, tag := repositoryAndTag(container)
	_, program := programOf(container)
	return program != nil && program.Daemon || strings.HasSuffix("/"+repository, "/docker") && strings.Contains(tag, "dind")
}
