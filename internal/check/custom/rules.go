package custom

import (
	"cmp"
	"crypto/sha256"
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

const (
	// compiledPerCRD is how many schemas of a hand-written CRD have their rules compiled whatever they look like.
	// Each takes milliseconds. A generated CRD repeats rules by the hundred, and has been run with its controller.
	compiledPerCRD = 8
	// mostRuleCost is the API server's limit on one rule's estimated cost.
	mostRuleCost = 10_000_000
)

// An expression is what parsing alone tells of a CEL rule.
type expression struct {
	malformed bool
	// selected holds each chain of fields that it reads from self.
	selected [][]string
}

// A ruled schema is known by its content, as CRDs repeat the same types and rules in many fields and versions.
type ruled struct {
	digest   digest
	resource bool
}

// A compilation has a result for each rule of a schema, or none if the schema is not structural.
type compilation struct {
	results []cel.CompilationResult
	err     error
}

func compileRules(source *doc.Node, resource bool) (c compilation) {
	if structural, err := schema.NewStructural(propsOf(source)); err == nil {
		// The environment of stored rules has every library, so no version's functions are refused.
		c.results, c.err = cel.Compile(withRules(*structural, source), model.SchemaDeclType(structural, resource), celconfig.PerCallLimit,
			environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()), cel.StoredExpressionsEnvLoader())
	}
	for i := range c.results {
		// They are large, and never run.
		c.results[i].Program = nil
		c.results[i].MessageExpression = nil
	}
	return c
}

// rules compiles a schema's CEL rules: the first few of a CRD, and any that look wrong when parsed.
func (d *definition) rules(source *doc.Node, resource bool) {
	rules := source.Get(validations).Items()
	if len(rules) == 0 {
		return
	}
	d.toCompile--
	if d.toCompile < 0 && !slices.ContainsFunc(rules, func(rule *doc.Node) bool { return d.suspect(rule.Get("rule").Str(), source) }) {
		return
	}
	key := ruled{sha256.Sum256(source.Without("description").AppendJSON(nil)), resource}
	compiled := d.programs.Get(key, func() compilation { return compileRules(source, resource) })
	if compiled.err != nil {
		d.refuse(source.Get(validations), "give the field a type", "CEL rules cannot read a field of unknown type")
		return
	}
	for i, result := range compiled.results {
		cost := float64(result.MaxCost) * cmp.Or(d.repeats, float64(result.MaxCardinality))
		const bound = "set maxItems, maxProperties and maxLength on what the rule reads, and on the lists around it"
		switch {
		case strings.TrimSpace(rules[i].Get("rule").Str()) == "":
			d.refuse(rules[i], "write the rule, or remove it", "The CEL rule is empty")
		case result.Error != nil:
			d.refuse(rules[i], "correct the rule", "The CEL rule does not compile ("+firstLine(result.Error.Detail)+")")
		case result.MessageExpressionError != nil:
			d.refuse(rules[i], "correct messageExpression", "The rule's messageExpression does not compile ("+firstLine(result.MessageExpressionError.Detail)+")")
		// Estimates differ a little between versions of Kubernetes.
		case cost > 10*mostRuleCost:
			d.refuse(rules[i], bound, "The CEL rule's estimated cost is far above the budget")
		case cost > mostRuleCost:
			d.warn(rules[i], bound, "The CEL rule's estimated cost is above the budget, so the API server would probably refuse the CRD.")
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
	parsed := d.expressions.Get(rule, func() expression { return parse(rule) })
	return parsed.malformed || slices.ContainsFunc(parsed.selected, func(keys []string) bool {
		at := source
		for _, key := range keys {
			at = schemaOfField(at, strings.Trim(key, "_")) // A reserved word is written __namespace__.
		}
		return at == nil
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
