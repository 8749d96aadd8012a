package custom

import (
	"context"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"sluice.dev/sluice/internal/cache/memo"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/redact"
)

// A compiled schema is ready to validate with.
type compiled struct {
	source     *doc.Node
	structural *schema.Structural
	values     validation.SchemaValidator
	// rules holds the CEL rules of each field that a resource has used, as most fields never are.
	rules memo.Value[*doc.Node, *cel.Validator]
	// transitionRules compiles every rule about oldSelf at once, which comparing two releases needs. It returns nil if there are none.
	transitionRules func() *cel.Validator
}

// compile returns nil for a schema that the libraries refuse. A whole one describes a resource, and not just one field.
func compile(source *doc.Node, whole bool) *compiled {
	props := propsOf(source)
	structural, err := schema.NewStructural(props)
	if err != nil || whole && len(schema.ValidateStructural(nil, structural)) > 0 {
		return nil
	}
	var values validation.SchemaValidator
	if whole {
		values, _, err = validation.NewSchemaValidator(props)
	} else {
		values = validation.NewSchemaValidatorFromOpenAPI(structural.ToKubeOpenAPI())
	}
	if err != nil {
		return nil
	}
	transitionRules := sync.OnceValue(func() *cel.Validator {
		return cel.NewValidator(withTransitionRules(structural, source), whole, celconfig.PerCallLimit)
	})
	return &compiled{source: source, structural: structural, values: values, transitionRules: transitionRules}
}

// check takes a resource through the steps that the API server does when it is created.
func (c *compiled) check(root *doc.Node) []mistake {
	data, _ := root.Unstructured().(map[string]any) // Every object is a map.
	r := &reading{top: place{node: root, schema: c.source, name: "The object"}}
	r.unknown(c.prune(data, true))
	defaulting.PruneNonNullableNullsWithoutDefaults(data, c.structural)
	defaulting.Default(data, c.structural)
	r.refused(c.values.Validate(data).Errors)
	if len(r.mistakes) > 0 {
		// The later steps assume the right shape, and would only repeat these mistakes.
		return r.mistakes
	}
	r.applied(root.Without("metadata"), c.source)
	r.repeated(listtype.ValidateListSetsAndMaps(nil, c.structural, data))
	r.embedded(c.embeddedErrors(data))
	r.broken(c.evaluate(nil, data, c.source, c.structural))
	return r.mistakes
}

// evaluate runs the CEL rules on a value and on everything in it. The path of the whole resource is nil.
func (c *compiled) evaluate(path *field.Path, value any, source *doc.Node, s *schema.Structural) (errs field.ErrorList) {
	if s == nil {
		return nil
	}
	if source.Get(validations).Len() > 0 {
		rules := c.rules.Get(source, func() *cel.Validator {
			return cel.NewValidator(withRules(*s, source), path == nil || s.XEmbeddedResource, celconfig.PerCallLimit)
		})
		errs, _ = rules.Validate(context.Background(), path, s, value, nil, celconfig.RuntimeCELCostBudget)
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			errs = append(errs, c.evaluate(path.Index(i), item, source.Get("items"), s.Items)...)
		}
	case map[string]any:
		for key, item := range value {
			if property, declared := s.Properties[key]; declared {
				errs = append(errs, c.evaluate(path.Child(key), item, schemaOfField(source, key), &property)...)
			} else if s.AdditionalProperties != nil {
				errs = append(errs, c.evaluate(path.Key(key), item, schemaOfField(source, key), s.AdditionalProperties.Structural)...)
			}
		}
	}
	return errs
}

// prune removes the fields that the schema does not have, and returns their paths.
func (c *compiled) prune(data any, resource bool) []string {
	return pruning.PruneWithOptions(data, c.structural, resource, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
}

// embeddedErrors checks the type and metadata of the whole objects inside a resource.
func (c *compiled) embeddedErrors(data map[string]any) field.ErrorList {
	malformed, unknown := objectmeta.CoerceWithOptions(nil, data, c.structural, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	if malformed != nil {
		return field.ErrorList{malformed}
	}
	errs := objectmeta.Validate(context.Background(), nil, data, c.structural, false)
	for _, path := range unknown {
		errs = append(errs, &field.Error{Type: field.ErrorTypeForbidden, Field: path, Detail: "metadata has no such field"})
	}
	return errs
}

// applied finds what the validators let through, but server-side apply does not.
func (r *reading) applied(n, schema *doc.Node) {
	want := schema.Get("type").Str()
	switch {
	case want == "" && !schema.Get(intOrString).IsTrue():
	case n.Kind() == doc.NullKind && !schema.Get("nullable").IsTrue() && !schema.Get("default").IsSet():
		r.warn(n, "give it a value, or remove it", "The field is null, which its schema does not allow. Client-side apply would drop it, but server-side apply, which Flux uses, would fail.")
	case n.Kind() == doc.ListKind && want == "string":
		r.add(n, "write a string", "The value must be a string but is a list, so the API server would refuse the object.")
	default:
		for _, item := range n.Items() {
			r.applied(item, schema.Get("items"))
		}
		for _, f := range n.Fields() {
			r.applied(f.Value, schemaOfField(schema, f.Key))
		}
	}
}

func (r *reading) repeated(errs field.ErrorList) {
	for _, err := range errs {
		item, _ := r.top.follow(err.Field)
		same := "is the same as an earlier one"
		if keys := item.parent.schemaOrNil().Get(listMapKeys).Strs(); len(keys) > 0 {
			same = "has the same " + strings.Join(keys, " and ") + " as an earlier one"
		}
		r.add(item.node, "remove one of the two, or make them differ", "%s %s, so the API server would refuse the object: Duplicate value.", item.name, same)
	}
}

func (r *reading) embedded(errs field.ErrorList) {
	for _, err := range errs {
		at, _ := r.top.follow(err.Field)
		r.add(at.node, "give the embedded object a valid apiVersion, kind and metadata",
			"The API server would refuse the embedded object: %s: %s.", err.Field, r.reason(err))
	}
}

func (r *reading) broken(errs field.ErrorList) {
	// A rule that does not compile is a mistake in the CRD, and is reported there.
	errs = slices.DeleteFunc(errs, func(err *field.Error) bool {
		return strings.HasPrefix(err.Detail, "rule compile error") || strings.HasPrefix(err.Detail, "rule compiler initialization error")
	})
	for _, err := range errs {
		at, _ := r.top.follow(err.Field)
		r.add(at.node, "change the value so that the rule holds", "%s breaks a rule of the CRD, so the API server would refuse the object: %s.", at.name, r.reason(err))
	}
}

// reason is the library's own explanation, which may quote the object.
func (r *reading) reason(err *field.Error) string {
	if err.Detail == "" {
		return err.Type.String()
	}
	return strings.TrimSuffix(redact.Foreign(&objects.Object{Root: r.top.node}).Message(err.Detail), ".")
}
