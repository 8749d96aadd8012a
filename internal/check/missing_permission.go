package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/check/kubectl"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
	"sluice.dev/sluice/internal/text"
)

// MissingPermission names this rule.
const MissingPermission findings.Rule = "missing-permission"

var missingPermissionRule = Rule{
	ID: MissingPermission, run: missingPermission,
	Summary: "A pod's requests to the API server would be Forbidden.",
}

// A permission is a request that a container is expected to make.
type permission struct {
	// verbs holds the alternatives, of which one will do.
	verbs    []string
	resource apiResource
	// name has a $ if it is not known. namespace is "" for the whole cluster, unless anywhere says that it is not known.
	name, namespace string
	anywhere        bool
}

// An apiUse is what one container asks of the API server, and the field that shows it.
type apiUse struct {
	// by starts a sentence, as in `Container "a" runs Traefik`.
	by    string
	at    *doc.Node
	needs []permission
}

// missingPermission gives only warnings: a script may not reach a command, and a binding may be out of sight.
func missingPermission(x *index) {
	reported := map[*workload]bool{}
	for _, w := range x.workloads {
		if x.unreadable[w.Object] {
			continue
		}
		for container := range objects.Containers(w.pod) {
			use, found := scriptUse(x, w, container)
			if !found {
				use, found = programUse(x, w, container)
			}
			if found && !hasOwnCredentials(x, w, container) && (lacksToken(x, w, use) || lacksRights(x, w, use)) {
				reported[w] = true
				break
			}
		}
	}
	unusedGrants(x, reported)
	idleAccounts(x, reported)
	unwatchedKinds(x)
	for _, monitor := range slices.Concat(x.ofKind(prometheusGroup, "ServiceMonitor"), x.ofKind(prometheusGroup, "PodMonitor")) {
		undiscoverableTargets(x, monitor)
	}
}

func hasOwnCredentials(x *index, w *workload, container *doc.Node) bool {
	return containsAny(x.settingsText(w, container), "kubeconfig", "kubectl config ", "get-credentials", "oc login") || saysAny(container.Get("volumeMounts"), ".kube")
}

// scriptUse reads a container's command, its hooks, and the mounted scripts that these name.
func scriptUse(x *index, w *workload, container *doc.Node) (use apiUse, found bool) {
	if !holdsOf(container, "may call the API server", mayCallAPIServer) {
		return use, false
	}
	command := container.Get("command").Strs()
	if repository, _ := repositoryAndTag(container); len(command) == 0 && path.Base(repository) == "kubectl" {
		command = []string{"kubectl"}
	}
	lines := [][]string{slices.Concat(command, container.Get("args").Strs())}
	for hook := range container.All("lifecycle", doc.Each, "exec", "command") {
		lines = append(lines, hook.Strs())
	}
	if line := objects.CommandLine(container); strings.Contains(line, "sh") {
		for _, file := range x.mountedFiles(w, container) {
			if strings.Contains(line, file.path) && file.holder.Kind() == "ConfigMap" && (strings.HasSuffix(file.path, ".sh") || strings.HasPrefix(file.content, "#!")) {
				lines = append(lines, []string{"sh", file.content})
			}
		}
	}
	for _, words := range lines {
		if !slices.ContainsFunc(words, namesAPIClient) {
			continue
		}
		requests, uses := kubectl.Requests(words...)
		found = found || uses
		for _, request := range requests {
			if need, known := permissionFor(x, w, request); known {
				use.needs = append(use.needs, need)
			}
		}
	}
	if found {
		use.by = fmt.Sprintf("Container %q calls the API server", container.Get("name").Str())
		use.at = cmp.Or(container.Get("args"), container.Get("command"), container)
	}
	return use, found
}

func namesAPIClient(word string) bool {
	return word == "oc" || containsAny(word, "kubectl", "oc ", "/api")
}

// mayCallAPIServer reports whether a container names a client anywhere, or may run a mounted script.
func mayCallAPIServer(container *doc.Node) bool {
	return container.Any(func(n *doc.Node) bool { return namesAPIClient(n.Str()) }) || strings.Contains(objects.CommandLine(container), "sh")
}

func permissionFor(x *index, w *workload, request kubectl.Request) (need permission, known bool) {
	resource, known := x.resourceTyped(request.Resource)
	if request.Subresource != "" {
		resource.plural += "/" + request.Subresource
	}
	need = permission{verbs: strings.Split(request.Verb, " or "), resource: resource, name: request.Name, namespace: cmp.Or(request.Namespace, w.Namespace())}
	switch {
	case resource.Kind == "Namespace" && request.Name != "":
		need.anywhere = true // A Role may grant its own namespace.
	case resource.clusterScoped || request.AllNamespaces:
		need.namespace = ""
	case strings.ContainsAny(need.namespace, "${") || need.namespace == "":
		need.anywhere = true
	}
	return need, known
}

func programUse(x *index, w *workload, container *doc.Node) (use apiUse, found bool) {
	name, program := programOf(container)
	// An init container with the same image prepares files, and a Job runs a tool of it.
	if program == nil || !slices.Contains(w.pod.Get("containers").Items(), container) || w.GroupKind().Group == "batch" && containsAny(objects.CommandLine(container), "sh -") {
		return use, false
	}
	settings := sync.OnceValue(func() string { return x.settingsText(w, container) })
	for _, need := range program.Needs {
		if order, known := compareRelease(container, need.Since); need.Since != "" && (!known || order < 0) || need.With != nil && !containsAny(settings(), need.With...) {
			continue
		}
		use.needs = append(use.needs, permissionsOf(need, !need.ClusterWide || containsAny(settings(), program.NarrowedBy...))...)
	}
	use.by = fmt.Sprintf("Container %q runs %s", container.Get("name").Str(), name)
	use.at = container.Get("image")
	return use, len(use.needs) > 0
}

func permissionsOf(need kinds.Need, narrowed bool) (all []permission) {
	for _, name := range need.Resources {
		var resource apiResource
		resource.plural, resource.Group, _ = strings.Cut(name, ".")
		parent, _, _ := strings.Cut(resource.plural, "/")
		for _, verb := range need.Verbs {
			all = append(all, permission{verbs: []string{verb}, resource: resource, anywhere: narrowed && !builtinResources()[parent].clusterScoped})
		}
	}
	return all
}

// mayHave is false only if an account is sure to lack a permission.
func (x *index) mayHave(account rbac.Account, need permission) bool {
	names := []string{need.name}
	if strings.ContainsAny(need.name, "${") {
		names = append(names, x.rbac().NamesFor(account, need.resource.plural)...)
	}
	allows := x.rbac().Allows
	if need.anywhere {
		allows = x.rbac().AllowsSomewhere
	}
	for _, verb := range need.verbs {
		for _, name := range names {
			if allows(account, rbac.Request{Verb: verb, Group: need.resource.Group, Resource: need.resource.plural, Name: name, Namespace: need.namespace}) != rbac.No {
				return true
			}
		}
	}
	return false
}

// knowsRightsOf is false for an account that is made elsewhere, and is given its rights there.
func (x *index) knowsRightsOf(account rbac.Account) bool {
	return account.Name == "default" || x.byID[providedID("", "ServiceAccount", account.Namespace, account.Name)] != nil || x.rbac().IsBound(account)
}

func lacksRights(x *index, w *workload, use apiUse) (reported bool) {
	account := w.account()
	if !x.knowsRightsOf(account) {
		return false
	}
	lacked := slices.DeleteFunc(slices.Clone(use.needs), func(need permission) bool { return x.mayHave(account, need) })
	if len(lacked) == 0 {
		return false
	}
	first := lacked[0]
	var verbs, others []string
	for _, need := range lacked {
		if need.resource.String() == first.resource.String() {
			verbs = append(verbs, need.verbs...)
		} else {
			others = append(others, need.resource.String())
		}
	}
	slices.Sort(verbs)
	slices.Sort(others)
	where := " in namespace " + first.namespace
	role := "a Role in namespace " + first.namespace
	switch {
	case first.anywhere:
		where = ""
		role = "a role"
	case first.namespace == "":
		where = " at the cluster scope"
		role = "a ClusterRole, with a ClusterRoleBinding,"
	}
	finding := w.Errorf(MissingPermission, use.at, "%s, but service account %s may not %s %s%s, so that request would be Forbidden.", use.by, account, strings.Join(first.verbs, " or "), first.resource, where).
		WithFixf("bind the account to %s that allows %s on %s in API group %q", role, strings.Join(slices.Compact(verbs), ", "), first.resource.plural, first.resource.Group)
	if len(others) > 0 {
		finding.Message += " It also lacks rights to " + text.Some(slices.Compact(others)) + "."
	}
	x.report(finding.AsWarning())
	return true
}

// tokenWithheld reports whether w's pods get no token of their account, by default or through a volume. An operator may mount one itself.
func tokenWithheld(x *index, w *workload) bool {
	automount := w.pod.Get("automountServiceAccountToken")
	if account := x.find("", "ServiceAccount", w.Namespace(), objects.ServiceAccount(w.pod)); account != nil && !automount.IsSet() {
		automount = account.Get("automountServiceAccountToken")
	}
	return automount.IsFalse() && !w.custom && !saysAny(w.pod, "/secrets/kubernetes.io") &&
		!w.pod.Get("volumes").Any(func(n *doc.Node) bool { return n.Get("serviceAccountToken").IsSet() })
}

const mountToken = "set automountServiceAccountToken: true in the pod's spec"

func lacksToken(x *index, w *workload, use apiUse) (reported bool) {
	if !tokenWithheld(x, w) {
		return false
	}
	x.report(w.Errorf(MissingPermission, use.at, "%s, but automountServiceAccountToken is false, so it would have no token for the API server.", use.by).WithFix(mountToken).AsWarning())
	return true
}
