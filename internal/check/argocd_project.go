package check

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/units"
)

// ArgoCDProject names this rule.
const ArgoCDProject findings.Rule = "argocd-project"

var argoCDProjectRule = Rule{
	ID: ArgoCDProject, run: argoCDProject, splitFrom: InstallerConfig,
	Summary: "An AppProject forbids what its Application holds.",
}

func argoCDProject(x *index) {
	applications := x.ofKind(argoGroup, "Application")
	if len(applications) == 0 || len(x.ofKind(argoGroup, "AppProject")) == 0 {
		return
	}
	installation := argoInstallationOf(x)
	unitOf := map[objects.ID]*units.Unit{}
	if x.units != nil {
		for _, unit := range x.units.Units {
			if unit.Object != nil {
				unitOf[unit.Object.ID()] = unit
			}
		}
	}
	for _, application := range applications {
		project := installation.projectOf(application)
		if project == nil || x.unreadable[application] {
			continue
		}
		c := projectCheck{x, installation, application, project, installation.limitsOf(project)}
		c.sourceNamespace()
		c.sources()
		c.destination()
		if unit := unitOf[application.ID()]; unit != nil {
			c.resources(unit)
		}
	}
}

// A projectCheck holds one Application to its project.
type projectCheck struct {
	x                    *index
	installation         argoInstallation
	application, project *objects.Object
	// limits is the project's spec, with all that Argo CD adds to it.
	limits *doc.Node
}

// A projectVerdict is what a project's list says of something.
type projectVerdict int

const (
	permitted projectVerdict = iota
	// notListed may be allowed by what only the cluster has. Nothing can lift denied.
	notListed
	denied
)

// refuse gives an error only in a followed repository, which shows what Argo CD is given.
func (c projectCheck) refuse(at *doc.Node, v projectVerdict, what, fix string) {
	switch v {
	case denied:
		c.x.report(c.application.Errorf(ArgoCDProject, at, "The %s forbids %s, so Argo CD would not sync the Application.", c.project.Blame(), what).
			WithFix(fix).AsWarningIf(c.x.units == nil))
	case notListed:
		c.x.report(c.application.Errorf(ArgoCDProject, at, "The %s does not list %s, so unless it is allowed elsewhere Argo CD would not sync the Application.", c.project.Blame(), what).
			WithFix(fix).AsWarning())
	}
}

// sourceNamespace leaves a project with no sourceNamespaces to missing-reference, which finds none beside the Application.
func (c projectCheck) sourceNamespace() {
	namespace := c.application.Namespace()
	patterns := c.project.Get("spec", "sourceNamespaces").Strs()
	if namespace == c.project.Namespace() || len(patterns) == 0 || c.x.guessed[c.application.ID()] || c.x.guessed[c.project.ID()] {
		return
	}
	if !slices.ContainsFunc(patterns, func(pattern string) bool { return matchesNamespacePattern(pattern, namespace) }) {
		c.refuse(c.application.Get("metadata", "namespace"), denied, "Applications in the namespace "+namespace, "add it to the project's sourceNamespaces")
	}
}

func (c projectCheck) sources() {
	for _, source := range applicationSources(c.application) {
		if url := source.Get("repoURL"); url.Str() != "" {
			c.refuse(url, judgeRepository(c.limits.Get("sourceRepos").Strs(), url.Str()), "this repository", "allow it in the project's sourceRepos")
		}
	}
}

func (c projectCheck) destination() {
	stated := c.application.Get("spec", "destination")
	if stated.Get("server").IsSet() || stated.Get("name").IsSet() {
		namespace := stated.Get("namespace")
		c.refuse(cmp.Or(namespace, stated), c.judgeNamespace(namespace.Str()), "this cluster and namespace", "allow them in the project's destinations")
	}
}

func (c projectCheck) judgeNamespace(namespace string) projectVerdict {
	name, server := c.installation.clusterOf(c.application.Get("spec", "destination"))
	return judgeDestination(c.limits.Get("destinations").Items(), name, server, namespace)
}

// A projectRefusal is one reason for which a project refuses objects.
type projectRefusal struct {
	projectVerdict
	noun, fix string
}

// resources reports each reason once, however many objects it holds for.
func (c projectCheck) resources(unit *units.Unit) {
	refused := map[projectRefusal][]string{}
	note := func(reason projectRefusal, name string) {
		if reason.projectVerdict != permitted && !slices.Contains(refused[reason], name) {
			refused[reason] = append(refused[reason], name)
		}
	}
	for _, o := range unit.Objects {
		note(c.judgeKind(o), o.GroupKind().String())
		if namespace := o.Namespace(); namespace != "" && namespace != c.application.Get("spec", "destination", "namespace").Str() && c.scopeOf(o) == kinds.Namespaced {
			note(projectRefusal{c.judgeNamespace(namespace), "namespace", "allow that in the project's destinations"}, namespace)
		}
	}
	for reason, names := range refused {
		slices.Sort(names)
		c.refuse(c.application.Get("spec", "project"), reason.projectVerdict, "the "+reason.noun+" of some of its objects ("+strings.Join(names, ", ")+")", reason.fix)
	}
	// Argo CD creates the Namespace as one more object of the sync, unless it is there already.
	if o := unit.CreatedNamespace; o != nil && c.x.units.Owner(o.ID()) == unit && !slices.Contains(unit.Objects, c.x.get(o.ID())) && !c.x.isDeclared(o) {
		if reason := c.judgeKind(o); reason.projectVerdict != permitted {
			c.x.report(c.application.Errorf(ArgoCDProject, c.application.Get("spec", "syncPolicy", "syncOptions"),
				"The %s does not allow Namespaces, so CreateNamespace=true would fail the sync unless %s exists already.", c.project.Blame(), o.Name()).WithFix(reason.fix).AsWarning())
		}
	}
}

func (c projectCheck) scopeOf(o *objects.Object) kinds.Scope {
	return c.x.kinds.Of(o.GroupKind()).Scope
}

func (c projectCheck) judgeKind(o *objects.Object) projectRefusal {
	allowing := "namespaceResourceWhitelist"
	denying := "namespaceResourceBlacklist"
	switch c.scopeOf(o) {
	case kinds.UnknownScope:
		return projectRefusal{}
	case kinds.ClusterScoped:
		allowing = "clusterResourceWhitelist"
		denying = "clusterResourceBlacklist"
	}
	lists := func(key string) bool {
		return slices.ContainsFunc(c.limits.Get(key).Items(), func(item *doc.Node) bool {
			matches := func(pattern, name string) bool {
				matched, _ := path.Match(pattern, name) // A malformed pattern matches nothing.
				return matched
			}
			isNamed := item.Get("name").Str() == "" || matches(item.Get("name").Str(), o.Name())
			return matches(item.Get("group").Str(), o.GroupKind().Group) && matches(item.Get("kind").Str(), o.Kind()) && isNamed
		})
	}
	switch {
	case lists(denying):
		return projectRefusal{denied, "kind", "take that out of the project's " + denying}
	case lists(allowing) || c.scopeOf(o) == kinds.Namespaced && !c.limits.Get(allowing).IsSet():
		return projectRefusal{}
	case c.installation.showsGlobalProjects:
		return projectRefusal{denied, "kind", "add that to the project's " + allowing}
	}
	return projectRefusal{notListed, "kind", "add that to the project's " + allowing}
}
