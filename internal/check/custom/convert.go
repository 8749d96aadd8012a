package custom

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"sluice.dev/sluice/internal/doc"
)

// propsOf converts a schema for the API server's libraries. It is far quicker than going through JSON,
// and leaves out the prose, which is most of a CRD, and the CEL rules, which [withRules] adds.
func propsOf(schema *doc.Node) *apiextensions.JSONSchemaProps {
	p := &apiextensions.JSONSchemaProps{
		Type:              schema.Get("type").Str(),
		Nullable:          schema.Get("nullable").IsTrue(),
		XEmbeddedResource: schema.Get(embeddedResource).IsTrue(),
		XIntOrString:      schema.Get(intOrString).IsTrue(),
		XListMapKeys:      schema.Get(listMapKeys).Strs(),
		Required:          schema.Get("required").Strs(),
		Format:            schema.Get("format").Str(),
		Pattern:           schema.Get("pattern").Str(),
		Minimum:           numberOf(schema.Get("minimum")),
		Maximum:           numberOf(schema.Get("maximum")),
		MultipleOf:        numberOf(schema.Get("multipleOf")),
		ExclusiveMinimum:  schema.Get("exclusiveMinimum").IsTrue(),
		ExclusiveMaximum:  schema.Get("exclusiveMaximum").IsTrue(),
		MinLength:         countOf(schema.Get("minLength")),
		MaxLength:         countOf(schema.Get("maxLength")),
		MinItems:          countOf(schema.Get("minItems")),
		MaxItems:          countOf(schema.Get("maxItems")),
		MinProperties:     countOf(schema.Get("minProperties")),
		MaxProperties:     countOf(schema.Get("maxProperties")),
		AllOf:             branchesOf(schema.Get("allOf")),
		AnyOf:             branchesOf(schema.Get("anyOf")),
		OneOf:             branchesOf(schema.Get("oneOf")),
	}
	for _, f := range schema.Fields() {
		if f.Value.IsSet() {
			setKeyword(p, f.Key, f.Value)
		}
	}
	return p
}

// setKeyword converts the keywords whose absence differs from their zero value.
func setKeyword(p *apiextensions.JSONSchemaProps, keyword string, value *doc.Node) {
	switch keyword {
	case "default":
		p.Default = new(apiextensions.JSON(value.Unstructured()))
	case "items":
		p.Items = &apiextensions.JSONSchemaPropsOrArray{Schema: propsOf(value)}
	case "properties":
		p.Properties = make(map[string]apiextensions.JSONSchemaProps, value.Len())
		for _, f := range value.Fields() {
			p.Properties[f.Key] = *propsOf(f.Value)
		}
	case "additionalProperties":
		p.AdditionalProperties = &apiextensions.JSONSchemaPropsOrBool{Allows: !value.IsFalse()}
		if value.Kind() == doc.MapKind {
			p.AdditionalProperties.Schema = propsOf(value)
		}
	case preserveUnknown:
		if value.IsTrue() {
			p.XPreserveUnknownFields = new(true)
		}
	case listType:
		p.XListType = new(value.Str())
	case mapType:
		p.XMapType = new(value.Str())
	case "enum":
		for _, item := range value.Items() {
			p.Enum = append(p.Enum, item.Unstructured())
		}
	case "not":
		p.Not = propsOf(value)
	}
}

func branchesOf(list *doc.Node) []apiextensions.JSONSchemaProps {
	var branches []apiextensions.JSONSchemaProps
	for _, item := range list.Items() {
		branches = append(branches, *propsOf(item))
	}
	return branches
}

// withRules returns s with the CEL rules of source itself, but none of those below it.
func withRules(s schema.Structural, source *doc.Node) *schema.Structural {
	for _, item := range source.Get(validations).Items() {
		s.XValidations = append(s.XValidations, apiextensionsv1.ValidationRule{
			Rule:              item.Get("rule").Str(),
			Message:           item.Get("message").Str(),
			MessageExpression: item.Get("messageExpression").Str(),
			FieldPath:         item.Get("fieldPath").Str(),
			OptionalOldSelf:   new(item.Get("optionalOldSelf").IsTrue()),
		})
	}
	return &s
}

// withTransitionRules returns a copy of s with the CEL rules of source that read oldSelf, at every level.
// The others say the same of a resource whatever it was before, and each takes milliseconds to compile.
func withTransitionRules(s *schema.Structural, source *doc.Node) *schema.Structural {
	if s == nil {
		return nil
	}
	ruled := withRules(*s, source)
	ruled.XValidations = slices.DeleteFunc(ruled.XValidations, func(rule apiextensionsv1.ValidationRule) bool {
		return !strings.Contains(rule.Rule+rule.MessageExpression, "oldSelf")
	})
	ruled.Items = withTransitionRules(s.Items, source.Get("items"))
	ruled.Properties = maps.Clone(s.Properties)
	for key, property := range s.Properties {
		ruled.Properties[key] = *withTransitionRules(&property, source.Get("properties", key))
	}
	if values := s.AdditionalProperties; values != nil {
		ruled.AdditionalProperties = &schema.StructuralOrBool{Bool: values.Bool, Structural: withTransitionRules(values.Structural, source.Get("additionalProperties"))}
	}
	return ruled
}

func numberOf(n *doc.Node) *float64 {
	switch value := n.Unstructured().(type) {
	case int64:
		return new(float64(value))
	case float64:
		return &value
	}
	return nil
}

func countOf(n *doc.Node) *int64 {
	if value, ok := n.Int(); ok {
		return &value
	}
	return nil
}
