package custom

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/parser"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"sluice.dev/sluice/internal/doc"
)

// compiledPerCRD is how many of one CRD's schemas have their rules compiled whatever they look like.
// Compiling takes milliseconds, and generated CRDs repeat rules by the hundred.
const compiledPerCRD = 4

// An expression is what parsing alone tells of a CEL rule.
type expression struct {
	malformed bool
	// selected holds each chain of fields that it reads from self.
	selected [][]string
}

// rules compiles a schema's CEL rules: the first few of a CRD, and any that look wrong when parsed.
func (d *definition) rules(source *doc.Node, resource bool) {
	rules := source.Get(validations).Items()
	if len(rules) == 0 {
		return
	}
	d.ruleSites++
	if d.ruleSites > compiledPerCRD && !slices.ContainsFunc(rules, func(rule *doc.Node) bool { return d.suspect(rule.Get("rule").Str(), source) }) {
		return
	}
	structural, err := schema.NewStructural(propsOf(source))
	if err != nil {
		return
	}
	// The environment of stored rules has every library, so no version's functions are refused.
	results, err := cel.Compile(structural, model.SchemaDeclType(structural, resource), celconfig.PerCallLimit,
		environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()), cel.StoredExpressionsEnvLoader())
	if err != nil {
		d.refuse(source.Get(validations), "give the field a type", "CEL rules cannot read a field of unknown type")
		return
	}
	for i, result := range results {
		switch {
		case result.Error != nil:
			d.refuse(rules[i], "correct the rule", "The CEL rule does not compile ("+firstLine(result.Error.Detail)+")")
		case result.MessageExpressionError != nil:
			d.refuse(rules[i], "correct messageExpression", "The rule's messageExpression does not compile ("+firstLine(result.MessageExpressionError.Detail)+")")
		}
	}
}

func firstLine(detail string) string {
	line, _, _ := strings.Cut(detail, "\n")
	if _, cause, found := strings.Cut(line, "<input>:"); found {
		return cause
	}
	return line
}

// suspect reports whether a rule is malformed or reads a field that the schema does not declare.
func (d *definition) suspect(rule string, source *doc.Node) bool {
	parsed := d.expressions.get(rule, func() expression { return parse(rule) })
	return parsed.malformed || slices.ContainsFunc(parsed.selected, func(keys []string) bool {
		at := place{schema: source}
		for _, key := range keys {
			at = at.field(strings.Trim(key, "_")) // A reserved word is written __namespace__.
		}
		return at.schema == nil
	})
}

func parse(rule string) expression {
	p, err := parser.NewParser(parser.EnableOptionalSyntax(true))
	if err != nil {
		return expression{malformed: true}
	}
	tree, errs := p.Parse(common.NewTextSource(rule))
	if len(errs.GetErrors()) > 0 {
		return expression{malformed: true}
	}
	var parsed expression
	ast.PreOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		var keys []string
		for ; e.Kind() == ast.SelectKind; e = e.AsSelect().Operand() {
			keys = slices.Insert(keys, 0, e.AsSelect().FieldName())
		}
		if len(keys) > 0 && e.AsIdent() == "self" {
			parsed.selected = append(parsed.selected, keys)
		}
	}))
	return parsed
}
