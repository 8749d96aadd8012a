package check

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

// runtimeMakers holds, by namespace, what may make objects that no manifest shows.
type runtimeMakers struct {
	workloads map[string][]*workload
	operands  map[string][]*objects.Object
	allowed   map[rbac.Request][]*workload
}

func (p *providers) runtime() *runtimeMakers {
	if p.makers == nil {
		p.makers = &runtimeMakers{map[string][]*workload{}, map[string][]*objects.Object{}, map[rbac.Request][]*workload{}}
		for _, w := range p.allWorkloads() {
			p.makers.workloads[w.Namespace()] = append(p.makers.workloads[w.Namespace()], w)
		}
		for _, o := range p.known {
			if p.kinds.HasOperator(o.GroupKind()) && o.PodSpec() == nil {
				p.makers.operands[o.Namespace()] = append(p.makers.operands[o.Namespace()], o)
			}
		}
	}
	return p.makers
}

// allowedTo returns the workloads of a request's namespace whose accounts may make it.
func (p *providers) allowedTo(request rbac.Request) []*workload {
	allowed, asked := p.runtime().allowed[request]
	if !asked {
		for _, w := range p.runtime().workloads[request.Namespace] {
			if p.rbac().Allows(w.account(), request) == rbac.Yes {
				allowed = append(allowed, w)
			}
		}
		p.runtime().allowed[request] = allowed
	}
	return allowed
}

// runtimeMaker returns what may create an object once it runs, or nil.
// It is sure of a workload that both has the right to and is given the object's name, in its settings or in its role.
func (p *providers) runtimeMaker(ref reference) (maker *objects.Object, sure bool) {
	id := ref.to
	if id.Namespace == "" && p.kinds.Of(id.GroupKind).Scope == kinds.ClusterScoped {
		return nil, false
	}
	if id.Kind == "Secret" || id.Kind == "ConfigMap" {
		for _, w := range p.allowedTo(rbac.Request{Verb: "create", Resource: p.pluralOf(id.GroupKind), Namespace: id.Namespace}) {
			maker = w.Object
			if w.isTold(id.Name) || p.hasRoleFor(w, id) {
				return maker, true
			}
		}
	}
	for _, operand := range p.runtime().operands[id.Namespace] {
		if operand == ref.from {
			continue // The table of kinds says that it needs the object.
		}
		// Operators name what they make after the operand, or as its spec says.
		if strings.Contains("-"+id.Name+"-", "-"+operand.Name()+"-") || operand.Get("spec").Holds(id.Name) {
			return operand, false
		}
	}
	return maker, false
}

// hasRoleFor reports whether a workload's role singles out a Secret or ConfigMap by name.
func (p *providers) hasRoleFor(w *workload, id objects.ID) bool {
	every := rbac.Request{Verb: "get", Resource: p.pluralOf(id.GroupKind), Namespace: id.Namespace}
	one := every
	one.Name = id.Name
	account := w.account()
	return p.rbac().Allows(account, one) == rbac.Yes && p.rbac().Allows(account, every) == rbac.No
}

// runtimeWriter returns a workload that may add keys to a Secret or ConfigMap: one that is rendered
// empty, as a placeholder, or whose name the workload is given.
func (p *providers) runtimeWriter(id objects.ID, held provision) *workload {
	if held.rendered == nil {
		return nil
	}
	placeholder := len(held.keys()) == 0
	for _, verb := range []string{"update", "patch"} {
		for _, w := range p.allowedTo(rbac.Request{Verb: verb, Resource: p.pluralOf(id.GroupKind), Namespace: id.Namespace, Name: id.Name}) {
			if placeholder || w.isTold(id.Name) {
				return w
			}
		}
	}
	return nil
}

// isTold reports whether a name is a word of some container's command, arguments or variables.
func (w *workload) isTold(name string) bool {
	says := func(text *doc.Node) bool {
		return strings.Contains(text.Str(), name) && slices.Contains(strings.FieldsFunc(text.Str(), func(r rune) bool {
			return strings.ContainsRune(" \t\n=,;\"'", r)
		}), name)
	}
	return objects.FindContainer(w.pod, func(c *doc.Node) bool {
		return slices.ContainsFunc(argvOf(c), says) ||
			slices.ContainsFunc(c.Get("env").Items(), func(variable *doc.Node) bool { return says(variable.Get("value")) })
	}) != nil
}
