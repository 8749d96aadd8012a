package gitops

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/agent"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/hooks"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/prune"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/tree"
)

// A plan is what either agent's objects are made from.
type plan struct {
	environment string
	facts       *cluster.Facts
	sync        *project.Sync
	graph       Graph
	source      source
	steps       []*step
	needs       *needs
	// sharedWithHooks are applied with the hooks before a bundle, and needed by its other pods too.
	sharedWithHooks []*objects.Object
	warnings        findings.List
}

// Connect returns what the tree needs for the agent in env's delivery.sync, which must be set, and any warnings.
// It annotates the objects for that agent, and notes that in their history.
func Connect(env *project.Environment, graph Graph, all []*objects.Object) (tree.Sync, findings.List, error) {
	source, err := sourceOf(env.Delivery)
	if err != nil {
		return tree.Sync{}, nil, err
	}
	p := &plan{environment: env.Name, facts: env.Cluster, sync: env.Delivery.Sync, source: source, graph: graph, needs: newNeeds(all, env.Cluster)}
	p.steps = p.planSteps(graph)
	before := make([]*doc.Node, len(all))
	for i, o := range all {
		before[i] = o.Root
	}
	makeObjects := p.flux
	if p.sync.Agent == agent.ArgoCD {
		makeObjects = p.argoCD
	}
	made, err := makeObjects()
	if err != nil {
		return tree.Sync{}, nil, err
	}
	p.protect(all)
	for i, o := range all {
		o.Record(objects.Change{Function: "Sync", Pos: p.sync.Pos, Before: before[i]})
	}
	return p.layOut(made), p.warnings, nil
}

// layOut gives each step its folder. An Application for a bundle reads just one, so that it never misses a step that is new.
func (p *plan) layOut(made []*objects.Object) tree.Sync {
	result := tree.Sync{Objects: made, FolderOf: map[objects.ID]string{}}
	if p.perBundle() {
		return result
	}
	for _, s := range p.steps {
		result.Folders = append(result.Folders, s.folder())
		for _, o := range s.objects {
			if s.name != "" {
				result.FolderOf[o.ID()] = s.folder()
			}
		}
	}
	return result
}

// expiringJobs returns the Jobs that the agent would run again each time Kubernetes had deleted them, and keeps them instead.
func (p *plan) expiringJobs() (jobs []*objects.Object) {
	for _, o := range p.needs.all {
		isAgentsHook := p.sync.Agent == agent.ArgoCD && hooks.IsArgoCDHook(o)
		if hooks.Expires(o) && !o.IsEncrypted() && !isAgentsHook {
			hooks.KeepFinished(o)
			jobs = append(jobs, o)
		}
	}
	return jobs
}

// protect stops the agent from pruning the objects that may hold data. It warns of those that it cannot annotate.
func (p *plan) protect(all []*objects.Object) {
	traits := p.sync.Agent.Traits()
	for _, o := range all {
		if prune.Loss(o, nil) == "" {
			continue
		}
		if !o.IsEncrypted() {
			p.sync.Agent.Protect(o)
		} else if !traits.NoPrune.IsOn(o) {
			p.warnings = append(p.warnings, o.ErrorfAt(findings.Config, nil, "Sluice cannot annotate a file that SOPS encrypted, so %s would prune this %s.", traits.Title, o.Kind()).
				WithFixf("add the annotation `%s` with `sops edit`", traits.NoPrune).AsWarning())
		}
	}
}

// object makes an object in the agent's namespace.
func (p *plan) object(apiVersion, kind, name string, body doc.Field) *objects.Object {
	root := doc.Map(text("apiVersion", apiVersion), text("kind", kind), body,
		doc.F("metadata", doc.Map(text("name", name), text("namespace", p.sync.Namespace))))
	return &objects.Object{Root: root.At(p.sync.Pos), Bundle: tree.SyncFolder}
}

// syncObject makes the object that tells the agent to apply a folder.
func (p *plan) syncObject(version, name string, spec doc.Field) *objects.Object {
	kind := p.sync.Agent.Traits().SyncKind
	return p.object(kind.Group+"/"+version, kind.Kind, name, spec)
}

// refuse blames one setting of delivery.sync.
func (p *plan) refuse(setting, message, fix string) findings.Finding {
	finding := findings.Configf(p.sync.Pos, "%s", message).WithFix(fix)
	finding.Field = "delivery.sync." + setting
	finding.Sensitive = true // The line may hold a URL with a token, or a private key given by mistake.
	return finding
}

// text is a field that is left out if it is empty.
func text(key, value string) doc.Field {
	if value == "" {
		return doc.F(key, nil)
	}
	return doc.F(key, doc.String(value))
}

func group(key string, fields ...doc.Field) doc.Field { return doc.F(key, doc.Map(fields...)) }

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// objectName joins words with dashes, and puts a role after a dot, which no word keeps, so that a bundle cannot take
// another object's name. Agents use the name as a label's value: one that would not do is cut, and gets a hash.
func objectName(role string, words ...string) string {
	const maxLabel, hashBytes = 63, 4
	if role != "" {
		role = "." + role
	}
	name := strings.Join(words, "-")
	plain := strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), "-")
	if plain == name && len(name+role) <= maxLabel {
		return name + role
	}
	sum := sha256.Sum256([]byte(name))
	suffix := fmt.Sprintf("-%x%s", sum[:hashBytes], role)
	return plain[:min(len(plain), maxLabel-len(suffix))] + suffix
}
