package check

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
)

// checkServiceLinks finds a program that reads NAME_PORT as a number, which Kubernetes sets to a URL for the Service of that name.
func (t *traffic) checkServiceLinks(w *workload) {
	if w.pod.Get("enableServiceLinks").IsFalse() {
		return
	}
	for c := range objects.Containers(w.pod) {
		repository, _ := repositoryAndTag(c)
		variables := slices.Concat(kinds.BreakingServiceLinks(repository), defaultedPortVariables(t.networkSettings(w, c)))
		// A link replaces the image's own value too. Another program in that image may not read it.
		if image := t.imageContainer(w, c); image.image.Config != nil && !image.startsAnotherProgram() {
			variables = append(variables, image.image.Config.PortVariables...)
		}
		slices.Sort(variables)
		for _, variable := range slices.Compact(variables) {
			name := strings.ToLower(strings.ReplaceAll(strings.TrimSuffix(variable, "_PORT"), "_", "-"))
			service := t.find("", "Service", w.Namespace(), name)
			if service == nil || isHeadless(service) || serviceTypeOf(service) == "ExternalName" || t.maySetVariable(w, c, variable) {
				continue
			}
			t.warn(w.Errorf(ServiceAddress, c, "For the Service %s, Kubernetes sets %s to tcp://ADDRESS:PORT. The container %s reads that as a setting of its own, and would fail.",
				name, variable, c.Get("name").Str()).WithFix("set enableServiceLinks: false on the pod, or rename the Service"))
		}
	}
}

// defaultedPortVariables returns the variables in the likes of ${DB_PORT:-5432}, whose default shows that a number is expected.
func defaultedPortVariables(settings []containerSetting) (variables []string) {
	for _, setting := range settings {
		for rest, more := setting.value, true; more; {
			_, rest, more = strings.Cut(rest, "${")
			expression, _, _ := strings.Cut(rest, "}")
			if name, fallback, _ := strings.Cut(expression, ":"); strings.HasSuffix(name, "_PORT") && portNumber(strings.TrimLeft(fallback, "-=")) != 0 {
				variables = append(variables, name)
			}
		}
	}
	return variables
}
