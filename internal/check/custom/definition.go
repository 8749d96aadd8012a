package custom

import (
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

const approvalAnnotation = "api-approved.kubernetes.io"

// Definition checks a CRD as the API server does when it is created. It takes the fields' types,
// and those that OpenAPI requires, as already checked.
func (v *Validator) Definition(crd *objects.Object) findings.List {
	spec := crd.Get("spec")
	if spec.Kind() != doc.MapKind {
		return nil
	}
	d := &definition{Validator: v}
	d.identity(crd)
	origin := specOrigin{crd.Get("metadata", "annotations", "controller-gen.kubebuilder.io/version").IsSet()}
	inSpec := doc.Derive(spec, origin, func() []mistake {
		d := &definition{Validator: v, repeats: 1}
		if !origin.generated {
			d.toCompile = compiledPerCRD
		}
		d.spec(spec)
		return d.mistakes
	})
	return blame(crd, findings.InvalidValue, append(d.mistakes, inSpec...))
}

// A specOrigin says whether a tool made a CRD's spec from a controller's code.
type specOrigin struct{ generated bool }

// A definition is the check of one CRD.
type definition struct {
	*Validator
	mistakes
	// toCompile is how many more schemas will have their CEL rules compiled whatever they look like.
	toCompile int
	// repeats is how often the current schema can occur in one object, or 0 if nothing limits that.
	repeats float64
}

func (d *definition) refuse(at *doc.Node, fix, problem string) {
	d.add(at, fix, "%s, so the API server would refuse the CRD.", problem)
}

// require reports whether a field is set, and refuses its absence.
func (d *definition) require(in *doc.Node, key, fix string) bool {
	value := in.Get(key)
	if value.IsSet() && (value.Kind() != doc.StringKind || value.Str() != "") {
		return true
	}
	d.mistakes = append(d.mistakes, mistake{at: in, missing: key, fix: fix, message: "The field " + key + " is needed here, so the API server would refuse the CRD."})
	return false
}

func (d *definition) oneOf(value *doc.Node, key string, allowed ...string) {
	if value.Kind() == doc.StringKind && !slices.Contains(allowed, value.Str()) {
		d.refuse(value, text.Fix(value.Str(), allowed), "This is not a value that "+key+" can have")
	}
}

func (d *definition) identity(crd *objects.Object) {
	group := crd.Get("spec", "group").Str()
	plural := crd.Get("spec", "names", "plural").Str()
	if want := plural + "." + group; isGroup(group) && isLabel(plural) && crd.Name() != want {
		d.refuse(crd.Get("metadata", "name"), "name it "+want, "The name is not the plural and the group joined by a dot")
	}
	if dotted := "." + group; !strings.HasSuffix(dotted, ".k8s.io") && !strings.HasSuffix(dotted, ".kubernetes.io") {
		return
	}
	approval := crd.Get("metadata", "annotations", approvalAnnotation).Str()
	if link, err := url.ParseRequestURI(approval); !strings.HasPrefix(approval, "unapproved") && (err != nil || link.Host == "" || link.Scheme == "") {
		d.refuse(crd.Get("spec", "group"), "use a group of your own, or set the annotation to the approval's URL or to a reason that starts with \"unapproved\"",
			"The group belongs to Kubernetes and the annotation "+approvalAnnotation+" does not approve it")
	}
}

func isLabel(name string) bool { return len(validation.IsDNS1035Label(name)) == 0 }

func isGroup(name string) bool {
	return strings.Contains(name, ".") && len(validation.IsDNS1123Subdomain(name)) == 0
}

func (d *definition) spec(spec *doc.Node) {
	if d.require(spec, "group", "set a domain, such as example.com") && !isGroup(spec.Get("group").Str()) {
		d.refuse(spec.Get("group"), "use a domain, such as example.com", "The group is not a lower-case domain with at least one dot")
	}
	d.oneOf(spec.Get("scope"), "scope", "Namespaced", "Cluster")
	if keep := spec.Get("preserveUnknownFields"); keep.IsTrue() {
		d.refuse(keep, "set "+preserveUnknown+" in the schema instead", "preserveUnknownFields can no longer be true")
	}
	d.names(spec.Get("names"))
	d.versions(spec.Get("versions"))
	d.conversion(spec.Get("conversion"))
}

func (d *definition) names(names *doc.Node) {
	if names == nil {
		return
	}
	d.require(names, "plural", "set the resource's name in URLs, such as widgets")
	d.require(names, "kind", "set the kind, such as Widget")
	for _, f := range names.Fields() {
		for _, name := range append([]*doc.Node{f.Value}, f.Value.Items()...) {
			text := name.Str()
			if f.Key == "kind" || f.Key == "listKind" {
				text = strings.ToLower(text)
			}
			if (text != "" || name != f.Value) && !isLabel(text) {
				d.refuse(name, "use at most 63 letters, digits and hyphens, starting with a letter; only kinds may have capitals", "This is not a valid name for "+f.Key)
			}
		}
	}
	if list := names.Get("listKind"); list.Str() != "" && list.Str() == names.Get("kind").Str() {
		d.refuse(list, "remove listKind, which defaults to the kind followed by List", "listKind is the same as kind")
	}
}

func (d *definition) versions(versions *doc.Node) {
	stored := 0
	for _, version := range versions.Items() {
		switch name := version.Get("name"); {
		case name == nil:
		case !isLabel(name.Str()):
			d.refuse(name, "use a name such as v1 or v1beta1", "A version's name must be lower-case letters, digits and hyphens, starting with a letter")
		case versions.Find("name", name.Str()) != version:
			d.refuse(name, "remove or rename one of the two", "Two versions have this name")
		}
		if version.Get("storage").IsTrue() {
			stored++
		}
		if warning := version.Get("deprecationWarning"); warning.IsSet() && !version.Get("deprecated").IsTrue() {
			d.refuse(warning, "set deprecated: true, or remove the warning", "Only a deprecated version can have a deprecationWarning")
		}
		const fix = "give the version a schema.openAPIV3Schema of type object"
		if d.require(version, "schema", fix) && d.require(version.Get("schema"), "openAPIV3Schema", fix) {
			d.root(version.Get("schema", "openAPIV3Schema"), version.Get("subresources", "status").IsSet())
		}
		d.columns(version)
		d.scale(version.Get("subresources", "scale"))
	}
	if versions.Kind() == doc.ListKind && stored != 1 {
		d.refuse(versions, "set storage: true on one version, and false on the others", "There is not exactly one storage version")
	}
}

func (d *definition) columns(version *doc.Node) {
	for _, column := range version.Get("additionalPrinterColumns").Items() {
		d.require(column, "name", "name the column")
		d.oneOf(column.Get("type"), "a column's type", "integer", "number", "string", "boolean", "date")
		if format := column.Get("format"); format.Str() != "" {
			d.oneOf(format, "a column's format", "int32", "int64", "float", "double", "byte", "date", "date-time", "password")
		}
		d.under(column.Get("jsonPath"), ".")
	}
	for path := range version.All("selectableFields", doc.Each, "jsonPath") {
		schema := version.Get("schema", "openAPIV3Schema")
		for key := range strings.SplitSeq(strings.TrimPrefix(path.Str(), "."), ".") {
			schema = schemaOfField(schema, key)
		}
		if !slices.Contains([]string{"string", "integer", "boolean"}, schema.Get("type").Str()) && !strings.Contains(path.Str(), "[") {
			d.refuse(path, "name a field of the schema, such as .spec.color", "A selectable field must be a string, an integer or a boolean")
		}
	}
}

func (d *definition) scale(scale *doc.Node) {
	d.under(scale.Get("specReplicasPath"), ".spec.")
	d.under(scale.Get("statusReplicasPath"), ".status.")
	if selector := scale.Get("labelSelectorPath"); selector.Str() != "" {
		d.under(selector, ".spec.", ".status.")
	}
}

func (d *definition) under(path *doc.Node, prefixes ...string) {
	if path.Kind() == doc.StringKind && !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path.Str(), prefix) }) {
		start := `"` + strings.Join(prefixes, `" or "`) + `"`
		d.refuse(path, "start it with "+start, "This JSON path does not start with "+start)
	}
}

func (d *definition) conversion(conversion *doc.Node) {
	if !conversion.IsSet() {
		return
	}
	strategy := conversion.Get("strategy")
	webhook := conversion.Get("webhook")
	d.oneOf(strategy, "strategy", "None", "Webhook")
	if strategy.Str() == "None" && (webhook.Get("clientConfig").IsSet() || webhook.Get("conversionReviewVersions").Len() > 0) {
		d.refuse(webhook, "set strategy: Webhook, or remove webhook", "A webhook is set but the strategy is None")
	}
	const fix = "set webhook.clientConfig and webhook.conversionReviewVersions"
	if strategy.Str() != "Webhook" || !d.require(conversion, "webhook", fix) || !d.require(webhook, "clientConfig", fix) {
		return
	}
	if reviews := webhook.Get("conversionReviewVersions"); reviews != nil && !slices.Contains(reviews.Strs(), "v1") && !slices.Contains(reviews.Strs(), "v1beta1") {
		d.refuse(reviews, "add v1", "The API server speaks none of these versions of ConversionReview")
	}
	client := webhook.Get("clientConfig")
	switch address := client.Get("url"); {
	case address.IsSet() == client.Get("service").IsSet():
		d.refuse(client, "set either url or service", "The webhook does not have exactly one address")
	case address.IsSet() && !strings.HasPrefix(address.Str(), "https://"):
		d.refuse(address, "start it with https://", "The webhook's URL is not HTTPS")
	}
}
