package values

import (
	"net/url"
	"slices"
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/parser"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/text"
)

var (
	webhookName = &format{
		"a fully qualified name", "a lower-case domain of at least three parts, such as check.example.com", 253,
		func(s string) bool { return isDNSSubdomain(s) && strings.Count(s, ".") >= 2 },
	}
	webhookPath = &format{
		"a webhook's path", "a path that starts with '/', with lower-case letters, digits, '-' and '.' between single slashes", 0,
		func(s string) bool {
			rest, absolute := strings.CutPrefix(s, "/")
			return s == "" || s == "/" ||
				absolute && !slices.ContainsFunc(strings.Split(strings.TrimSuffix(rest, "/"), "/"), func(step string) bool { return !dnsSubdomain.allows(step) })
		},
	}
)

func (v *validator) webhookConfiguration(root *doc.Node) {
	v.unique(root.Get("webhooks"), "name")
	for _, hook := range root.Get("webhooks").Items() {
		v.requiredText(hook, "name", webhookName)
		v.required(hook, "sideEffects", "admissionReviewVersions")
		v.oneOf(hook.Get("sideEffects"), "None", "NoneOnDryRun")
		v.strictlyOneOf(hook.Get("failurePolicy"), "Fail", "Ignore")
		v.strictlyOneOf(hook.Get("matchPolicy"), "Equivalent", "Exact")
		v.strictlyOneOf(hook.Get("reinvocationPolicy"), "Never", "IfNeeded")
		v.between(hook.Get("timeoutSeconds"), 1, 30)
		v.selector(hook.Get("namespaceSelector"))
		v.selector(hook.Get("objectSelector"))
		versions := hook.Get("admissionReviewVersions")
		v.unique(versions)
		v.eachText(versions, dns1035Label)
		if spoken := versions.Strs(); len(spoken) > 0 && !slices.Contains(spoken, "v1") && !slices.Contains(spoken, "v1beta1") {
			v.refuse(versions, "The API server speaks none of these versions of AdmissionReview", "add v1")
		}
		v.webhookClient(hook.Get("clientConfig"))
		for _, rule := range hook.Get("rules").Items() {
			v.webhookRule(rule)
		}
		conditions := hook.Get("matchConditions")
		v.atMostItems(conditions, 64)
		v.unique(conditions, "name")
		for _, condition := range conditions.Items() {
			v.requiredText(condition, "name", qualifiedName)
			if v.required(condition, "expression") {
				v.matchCondition(condition.Get("expression"))
			}
		}
	}
}

func (v *validator) webhookClient(client *doc.Node) {
	v.exactlyOne(client, "service", "url")
	service := client.Get("service")
	v.required(service, "name", "namespace")
	v.port(service.Get("port"))
	v.text(service.Get("path"), webhookPath)
	if address := client.Get("url"); address.Kind() == doc.StringKind {
		// The URL is not quoted, as it may hold a password.
		u, err := url.Parse(address.Str())
		if err != nil || u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
			v.refuse(address, "`url` must be HTTPS, with a host and no user, query or fragment", "write it as https://HOST[:PORT]/PATH")
			v.found[len(v.found)-1].Sensitive = true
		}
	}
}

func (v *validator) webhookRule(rule *doc.Node) {
	v.required(rule, "operations", "apiGroups", "apiVersions", "resources")
	v.strictlyOneOf(rule.Get("scope"), "Cluster", "Namespaced", "*")
	for _, key := range []string{"operations", "apiGroups", "apiVersions"} {
		if list := rule.Get(key); list.Len() > 1 && slices.Contains(list.Strs(), "*") {
			v.refuse(list, "`"+key+"` has '*' beside other items", "keep either '*' or the others")
		}
	}
	for _, operation := range rule.Get("operations").Items() {
		v.strictlyOneOf(operation, "CREATE", "UPDATE", "DELETE", "CONNECT", "*")
	}
	resources := rule.Get("resources")
	for _, item := range slices.Concat(rule.Get("apiVersions").Items(), resources.Items()) {
		if blank(item) {
			v.refuse(item, v.subject(item)+" is empty", "fill it in or remove it")
		}
	}
	names := resources.Strs()
	for i, name := range names {
		resource, sub, nested := strings.Cut(name, "/")
		// The server notices a wildcard over subresources only before the item that it covers, and "*" only if it is not the last plain name.
		covered := len(names) > 1 && name == "*/*" ||
			nested && (slices.Contains(names[:i], resource+"/*") || slices.Contains(names[:i], "*/"+sub)) ||
			!nested && name != "*" && slices.Contains(names[:i], "*") && !slices.Contains(names[i:], "*")
		if covered {
			v.refuse(resources, "`resources` has a wildcard beside an item that it covers", "keep either the wildcard or the item")
		}
	}
}

func (v *validator) apiService(root *doc.Node) {
	spec := root.Get("spec")
	if !v.required(root, "spec") {
		return
	}
	group := spec.Get("group")
	version := spec.Get("version")
	named := v.requiredText(spec, "version", dns1035Label)
	if version.Str() != "v1" || !blank(group) {
		named = v.requiredText(spec, "group", dnsSubdomain) && named
	}
	if want := version.Str() + "." + group.Str(); named && v.object.Name() != want {
		v.refuse(root.Get("metadata", "name"), "The name must be the version and the group joined by a dot", "name it "+want)
	}
	v.between(spec.Get("groupPriorityMinimum"), 1, 20000)
	v.between(spec.Get("versionPriority"), 1, 1000)
	service := spec.Get("service")
	insecure := spec.Get("insecureSkipTLSVerify")
	v.required(service, "name", "namespace")
	v.port(service.Get("port"))
	switch {
	case blank(service):
		v.forbidden(spec.Get("caBundle"), "without a `service`")
		if insecure.IsTrue() {
			v.forbidden(insecure, "without a `service`")
		}
	case insecure.IsTrue() && !blank(spec.Get("caBundle")):
		v.forbidden(insecure, "beside `caBundle`")
	}
}

// matchCondition checks the syntax of a webhook's CEL condition, and the variables whose fields it reads.
func (v *validator) matchCondition(n *doc.Node) {
	p, err := parser.NewParser(parser.EnableOptionalSyntax(true))
	if err != nil || n.Kind() != doc.StringKind {
		return
	}
	tree, errs := p.Parse(common.NewTextSource(n.Str()))
	if len(errs.GetErrors()) > 0 {
		v.refuse(n, "`expression` is not valid CEL", "correct its syntax")
		return
	}
	variables := []string{"object", "oldObject", "request", "authorizer"}
	// google starts the names of types. A macro declares its variables as bare arguments.
	declared := append([]string{"namespaceObject", "google"}, variables...)
	ast.PreOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.CallKind && e.AsCall().IsMemberFunction() {
			for _, argument := range e.AsCall().Args() {
				declared = append(declared, argument.AsIdent())
			}
		}
		if e.Kind() == ast.SelectKind {
			if name := e.AsSelect().Operand().AsIdent(); name != "" && !slices.Contains(declared, name) {
				v.refuse(n, "`expression` reads "+quote(name)+", which is not one of its variables", text.Fix(name, variables))
			}
		}
	}))
}
