package helm

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"

	"sluice.dev/sluice/internal/findings"
)

// maxAttempts bounds the search for more mistakes, as each costs a render.
const maxAttempts = 16

// execute runs a chart's templates. Helm stops at the first mistake, so this runs them again past each one, to report
// them all. With findings, texts is what could still be printed, if anything. Templates edit their scope, so each attempt gets a new one.
// newFunctions starts their random numbers afresh. doubtful says that the values are known to be wrong, and so may be why a template breaks.
func (c *Chart) execute(shared *borrowed, root *chart.Chart, scope common.Values, newScope func() (common.Values, error), newFunctions func() template.FuncMap, doubtful bool) (texts map[string]string, found findings.List) {
	refusals := &refusals{passed: map[string]bool{}}
	all := refusals.functions()
	maps.Copy(all, newFunctions())
	if texts, ok := c.executeParsed(shared, root, scope, all); ok {
		return texts, nil
	}
	maps.Copy(all, newFunctions())
	templates := templatesOf(root)
	for range maxAttempts {
		refusals.last = nil
		scope, _ = newScope() // It has given the first.
		texts, err := engine.Engine{CustomTemplateFuncs: all}.RenderWithContext(context.Background(), root, scope)
		if err == nil {
			return texts, found
		}
		finding := c.templateFinding(templates, err)
		if (refusals.last != nil || !doubtful) && !slices.Contains(found, finding) {
			found = append(found, finding)
		}
		if refusals.last != nil {
			refusals.passed[*refusals.last] = true
			doubtful = true
		} else if !skipTemplate(root, err) {
			break
		}
	}
	return nil, found
}

// refusals replaces `required` and `fail` with functions that can let a message pass.
type refusals struct {
	passed map[string]bool
	// last is the message that ended the attempt, if one did.
	last *string
}

func (r *refusals) functions() template.FuncMap {
	return template.FuncMap{
		"fail": r.fail,
		"required": func(message string, value any) (any, error) {
			if text, isText := value.(string); value == nil || isText && text == "" {
				return r.fail(message)
			}
			return value, nil
		},
	}
}

func (r *refusals) fail(message string) (string, error) {
	if r.passed[message] {
		return "", nil
	}
	r.last = &message
	return "", errors.New("HELM_ERR_START" + message + "HELM_ERR_END") // The engine knows a chart's own words by these marks.
}

// skipTemplate empties the template that was running when err came about, unless others need what it defines.
func skipTemplate(root *chart.Chart, err error) (skipped bool) {
	var running *common.File
	first := len(err.Error())
	for _, c := range family(root) {
		for _, file := range c.Templates {
			if at := strings.Index(err.Error(), path.Join(c.ChartFullPath(), file.Name)+":"); at >= 0 && at < first {
				running = file
				first = at
			}
		}
	}
	if running == nil || len(running.Data) == 0 || bytes.Contains(running.Data, []byte("define ")) {
		return false
	}
	running.Data = nil
	return true
}
