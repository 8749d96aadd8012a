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

// An execution is what a chart's templates are run with.
type execution struct {
	root *chart.Chart
	// Templates edit their scope, so it serves one attempt, and newScope gives another.
	scope    common.Values
	newScope func() (common.Values, error)
	// newFunctions starts their random numbers afresh.
	newFunctions func() template.FuncMap
	// doubtful says that the values are known to be wrong, and so may be why a template breaks.
	doubtful bool
	// valuesName is what a fix calls the release's values.
	valuesName string
}

// execute runs a chart's templates. Helm stops at the first mistake, so this runs them again past each one, to report
// them all. With findings, texts is what could still be printed, if anything.
func (c *Chart) execute(shared *borrowed, run execution) (texts map[string]string, found findings.List) {
	refusals := &refusals{passed: map[string]bool{}}
	functions := refusals.functions()
	maps.Copy(functions, run.newFunctions())
	texts, ok := c.executeParsed(shared, run.root, run.scope, functions)
	if ok {
		return texts, nil
	}
	maps.Copy(functions, run.newFunctions())
	templates := templatesOf(run.root)
	for range maxAttempts {
		refusals.last = nil
		scope, _ := run.newScope() // It has given the first.
		texts, err := engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(context.Background(), run.root, scope)
		if err == nil {
			return texts, found
		}
		finding := c.templateFinding(templates, err, run.valuesName)
		if (refusals.last != nil || !run.doubtful) && !slices.Contains(found, finding) {
			found = append(found, finding)
		}
		if refusals.last != nil {
			refusals.passed[*refusals.last] = true
			run.doubtful = true
		} else if !skipTemplate(run.root, err) {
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
