// Package kubectl reads a shell script for the requests that its kubectl and curl commands make of the API server.
package kubectl

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/check/shell"
)

// A Request is one that a command is sure to make.
type Request struct {
	// Verb is an RBAC verb, or [CreateOrPatch].
	Verb string
	// Resource is as it was typed: a plural, a singular, a short name or a kind, which may have its group after a dot.
	Resource, Subresource string
	// Name and Namespace are empty if the command has none, and hold a $ if only the running script knows them.
	Name, Namespace string
	AllNamespaces   bool
}

// CreateOrPatch is the verb of an apply, which needs one or the other.
const CreateOrPatch = "create or patch"

// Requests reads a command line, whose arguments may themselves be scripts. uses is false if it never calls the API server with the pod's own account.
func Requests(words ...string) (requests []Request, uses bool) {
	r := &reader{}
	r.command(shell.Command{Words: words}, 0)
	return r.requests, r.uses
}

type reader struct {
	requests []Request
	uses     bool
	// piped holds what the last command printed the manifest of, for a `kubectl apply -f -` that follows.
	piped []object
}

// An object is one that a command names. A command about a whole resource has no name.
type object struct{ resource, name, namespace string }

// maxDepth bounds the nesting of shells.
const maxDepth = 16

// prefixes are the words that run the rest of their command.
var prefixes = []string{"!", "{", "command", "do", "elif", "else", "env", "exec", "if", "then", "time", "timeout", "until", "while", "xargs"}

func (r *reader) command(c shell.Command, depth int) {
	piped := r.piped
	r.piped = nil
	for i, word := range c.Words {
		switch path.Base(word) {
		case "kubectl", "oc":
			r.kubectl(parse(c.Words[i+1:]), append(piped, objectsIn(c.Input)...))
			return
		case "curl":
			r.curl(c.Words[i+1:])
			return
		case "sh", "bash", "ash", "dash":
			for _, script := range c.Words[i+1:] {
				if depth < maxDepth && strings.ContainsAny(script, " \n") {
					for _, inner := range shell.Split(script) {
						r.command(inner, depth+1)
					}
				}
			}
			return
		}
		// Assignments, and the options and durations of a prefix, also come before the program.
		if !slices.Contains(prefixes, word) && !strings.Contains(word, "=") && strings.IndexAny(word, "-0123456789") != 0 {
			return
		}
	}
}

// An invocation is kubectl's arguments. A flag without a value has "true".
type invocation struct {
	args  []string
	flags map[string]string
	// ambiguous says that an unknown flag may have taken one of args as its value.
	ambiguous bool
}

var (
	valueFlags = []string{
		"c", "container", "cert", "f", "field-selector", "filename", "for", "from", "from-file", "from-literal", "grace-period", "image", "k", "key", "l", "n", "namespace",
		"o", "output", "p", "patch", "replicas", "request-timeout", "selector", "sort-by", "subresource", "template", "timeout", "type",
	}
	switchFlags = []string{"A", "all", "all-namespaces", "force", "i", "ignore-daemonsets", "ignore-not-found", "it", "no-headers", "overwrite", "server-side", "t", "ti", "w", "wait", "watch"}
	// elsewhereFlags send the request with other credentials, or not at all.
	elsewhereFlags = []string{"as", "client", "context", "h", "help", "kubeconfig", "local", "s", "server", "token"}
)

func parse(words []string) invocation {
	in := invocation{flags: map[string]string{}}
	for i := 0; i < len(words) && words[i] != "--"; i++ {
		name, value, joined := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		switch {
		case !strings.HasPrefix(words[i], "-"):
			in.args = append(in.args, words[i])
		case words[i] == "-":
		case !strings.HasPrefix(words[i], "--") && len(name) > 1 && strings.ContainsAny(name[:1], "flno"):
			in.flags[name[:1]] = words[i][2:]
		case joined:
			in.flags[name] = value
		case slices.Contains(valueFlags, name) && i+1 < len(words):
			i++
			in.flags[name] = words[i]
		default:
			in.flags[name] = "true"
			in.ambiguous = in.ambiguous || !slices.Contains(switchFlags, name) && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-")
		}
	}
	return in
}

// objectsAt reads TYPE[,TYPE] [NAME] or TYPE/NAME, from an argument on.
func (in invocation) objectsAt(first int) (found []object) {
	if first >= len(in.args) {
		return nil
	}
	resources, name, named := strings.Cut(in.args[first], "/")
	if !named && first+1 < len(in.args) && !strings.Contains(in.args[first+1], "=") {
		name = in.args[first+1]
	}
	for resource := range strings.SplitSeq(resources, ",") {
		found = append(found, object{resource: resource, name: name})
	}
	return found
}

func (r *reader) kubectl(in invocation, input []object) {
	if len(in.args) == 0 || slices.ContainsFunc(elsewhereFlags, func(flag string) bool { return in.flags[flag] != "" }) {
		return
	}
	subcommand := in.args[0]
	targets := in.objectsAt(1)
	if cmp.Or(in.flags["f"], in.flags["filename"]) == "-" {
		targets = input
	}
	if dryRun := in.flags["dry-run"]; dryRun == "client" || dryRun == "true" {
		r.piped = in.created(targets)
		return
	}
	if slices.Contains([]string{"completion", "config", "help", "kustomize", "version"}, subcommand) {
		return
	}
	r.uses = true
	if in.ambiguous {
		return
	}
	if (subcommand == "rollout" || subcommand == "set") && len(in.args) > 1 {
		subcommand += " " + in.args[1]
		targets = in.objectsAt(2)
	}
	for _, request := range in.requests(subcommand, targets) {
		request.Namespace = cmp.Or(in.flags["n"], in.flags["namespace"], request.Namespace)
		request.AllNamespaces = cmp.Or(in.flags["A"], in.flags["all-namespaces"]) == "true"
		r.requests = append(r.requests, request)
	}
}

// created allows for the word between a Secret's or a Service's type and its name.
func (in invocation) created(targets []object) []object {
	if len(in.args) > 3 && in.args[0] == "create" && slices.Contains([]string{"secret", "service", "svc"}, in.args[1]) {
		targets = []object{{resource: in.args[1], name: in.args[3]}}
	}
	for i := range targets {
		targets[i].namespace = cmp.Or(in.flags["n"], in.flags["namespace"], targets[i].namespace)
	}
	return targets
}

// verbs holds what each subcommand does to its targets. "read" is get for a named object, and list otherwise.
var verbs = map[string][]string{
	"annotate": {"read", "patch"}, "apply": {"get", CreateOrPatch}, "create": {"create"}, "delete": {"delete"}, "describe": {"read"}, "get": {"read"},
	"label": {"read", "patch"}, "patch": {"read", "patch"}, "replace": {"update"}, "taint": {"read", "patch"}, "wait": {"read"},
	"rollout restart": {"read", "patch"}, "rollout status": {"read", "list", "watch"}, "rollout undo": {"read", "patch"},
	"set env": {"read", "patch"}, "set image": {"read", "patch"}, "set resources": {"read", "patch"},
}

func (in invocation) requests(subcommand string, targets []object) (all []Request) {
	switch subcommand {
	case "exec", "cp":
		return []Request{{Verb: "get", Resource: "pods", Name: shell.Unknown}, {Verb: "create", Resource: "pods", Subresource: "exec", Name: shell.Unknown}}
	case "logs":
		return []Request{{Verb: "get", Resource: "pods", Subresource: "log", Name: shell.Unknown}}
	case "run":
		return []Request{{Verb: "create", Resource: "pods"}}
	case "cordon", "drain", "uncordon":
		return []Request{{Verb: "patch", Resource: "nodes", Name: shell.Unknown}}
	}
	for _, target := range targets {
		add := func(verb, subresource, name string) {
			all = append(all, Request{Verb: verb, Resource: target.resource, Subresource: subresource, Name: name, Namespace: target.namespace})
		}
		name := cmp.Or(target.name, shell.Unknown)
		switch {
		case subcommand == "scale":
			add("patch", "scale", name)
		case subcommand == "delete" && target.name == "":
			add("list", "", "")
		case subcommand == "apply" && in.flags["server-side"] != "":
			add("patch", "", name)
			continue
		case subcommand == "replace" && in.flags["force"] != "":
			continue
		}
		for _, verb := range verbs[subcommand] {
			switch {
			case verb == "read" && target.name == "":
				add("list", "", "")
			case verb == "read":
				add("get", in.flags["subresource"], name)
			case verb == "create":
				add(verb, "", "")
			default:
				add(verb, in.flags["subresource"], name)
			}
		}
	}
	return all
}

// objectsIn reads the kinds of the manifests in a here-document. That is often not YAML until the shell has expanded it.
func objectsIn(manifests string) (found []object) {
	for document := range strings.SplitSeq(manifests, "\n---") {
		var o object
		var group string
		for line := range strings.Lines(document) {
			key, value, _ := strings.Cut(line, ":")
			value = strings.Trim(value, " \r\n\"'")
			switch key {
			case "apiVersion":
				if name, _, grouped := strings.Cut(value, "/"); grouped {
					group = "." + name
				}
			case "kind":
				o.resource = value
			case "  namespace":
				o.namespace = shell.Unknown
			}
		}
		if o.resource != "" {
			o.resource += group
			found = append(found, o)
		}
	}
	return found
}
