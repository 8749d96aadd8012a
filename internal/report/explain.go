package report

import (
	"fmt"
	"strings"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/explain"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/redact"
	"sluice.dev/sluice/internal/text"
	"sluice.dev/sluice/internal/yamlio"
)

const (
	// maxInline is the longest value that goes on the line of its name.
	maxInline = 100
	// maxValueLines is how much of a longer one is shown. JSON has all of it.
	maxValueLines = 20
)

// Explanations returns explanations as text for a terminal.
func Explanations(all []explain.Explanation, palette Palette) string {
	w := &explanationWriter{palette: palette}
	for i, told := range all {
		if i > 0 {
			w.text.WriteString("\n")
		}
		w.tell(told)
	}
	return w.text.String()
}

type explanationWriter struct {
	text    strings.Builder
	palette Palette
}

func unstyled(text string) string { return text }

func (w *explanationWriter) line(depth int, style func(string) string, text string) {
	w.text.WriteString(strings.Repeat("  ", depth) + style(Printable(text)) + "\n")
}

func (w *explanationWriter) heading(text string) {
	w.text.WriteString("\n")
	w.line(0, w.palette.Bold, text)
}

func (w *explanationWriter) tell(told explain.Explanation) {
	w.line(0, w.palette.Bold, strings.Join([]string{told.Environment, told.Bundle, told.Object.String()}, " › "))
	switch {
	case told.Removed && told.Field == "":
		w.line(0, w.palette.Removed, "The object is not in the result.")
	case told.Removed:
		w.line(0, w.palette.Removed, told.Field+" is not in the result.")
	case told.Field != "":
		w.value(0, unstyled, told.Field+" = ", told.Value)
	}

	switch origin := told.Origin; {
	case told.Written != nil:
		w.heading(originOf(origin))
		w.place(1, "", told.Written.Place)
		if len(told.Steps) > 0 {
			w.value(1, unstyled, "gives ", told.Written.Value)
		}
		if told.Written.Note != "" {
			w.line(1, unstyled, told.Written.Note)
		}
		w.inputs(1, told.Written.Inputs)
	case told.Field == "" && origin.Kind != explain.FromFunction: // That is its first step.
		w.heading(originOf(origin))
		w.place(1, "", origin.Place)
		w.place(1, "listed at ", origin.Listed)
		if len(origin.FormerNames) > 0 {
			w.line(1, unstyled, "before kustomize it was "+strings.Join(origin.FormerNames, ", then "))
		}
	}
	for _, step := range told.Steps {
		w.step(step, told.Field)
	}
	if len(told.Steps) == 0 {
		w.text.WriteString("\n")
		w.line(0, w.palette.Dim, "No function changed it.")
	}
}

func originOf(origin explain.Origin) string {
	name := origin.Name
	if origin.From != "" {
		name += " in " + origin.From
	}
	return map[explain.OriginKind]string{
		explain.FromCUE:       "Written in the bundle " + name,
		explain.FromYAML:      "Read from " + name,
		explain.FromKustomize: "Built from the kustomization " + name,
		explain.FromHelm:      "Printed by the chart " + name,
		explain.FromKfDef:     "Built from the KfDef " + name,
		explain.FromNamespace: "Created for an instance, as no bundle defines its namespace and the cluster lacks it",
		explain.FromSync:      "Made for " + name + " by delivery.sync",
		explain.FromFunction:  "Made by a function",
	}[origin.Kind]
}

func (w *explanationWriter) step(step explain.Step, asked string) {
	switch step.Kind {
	case explain.ByNamespace:
		w.heading("Put in its instance's namespace")
	case explain.ByPin:
		w.heading("Pinned to a digest")
	case explain.BySync:
		w.heading("Annotated for the agent by delivery.sync")
	case explain.ByFunction:
		heading := map[diff.Action]string{diff.Add: "Made", diff.Modify: "Changed", diff.Remove: "Removed"}[step.Action] + " by " + step.Function
		if step.Automatic {
			heading += ", which runs automatically"
		}
		w.heading(heading)
	}
	w.place(1, "listed at ", step.Place)
	w.inputs(1, step.Inputs)
	for _, field := range step.Fields {
		depth := 1
		if field.Path != asked {
			w.line(depth, unstyled, field.Path)
			depth++
		}
		w.change(depth, field)
		w.place(depth, "written at ", field.Place)
	}
}

func (w *explanationWriter) change(depth int, field explain.Field) {
	for _, line := range field.Lines {
		switch line.Op {
		case diff.Added:
			w.line(depth, w.palette.Added, "+ "+line.Text)
		case diff.Deleted:
			w.line(depth, w.palette.Removed, "- "+line.Text)
		case diff.Context:
			w.line(depth, w.palette.Dim, "  "+line.Text)
		case diff.Gap:
			w.line(depth, w.palette.Dim, "  ...")
		}
	}
	if len(field.Lines) == 0 && field.Before != nil {
		w.value(depth, w.palette.Removed, "- ", field.Before)
	}
	if len(field.Lines) == 0 && field.After != nil {
		w.value(depth, w.palette.Added, "+ ", field.After)
	}
}

func (w *explanationWriter) inputs(depth int, inputs []explain.Input) {
	for _, input := range inputs {
		lead := "from " + input.Name
		if input.Condition {
			lead = "given " + input.Name
		}
		if input.Value == nil {
			w.line(depth, unstyled, lead)
		} else {
			w.value(depth, unstyled, lead+" = ", input.Value)
		}
		w.place(depth+1, map[project.InputKind]string{
			project.StatedValue:  "set at ",
			project.DefaultValue: "the default at ",
			project.StatedFact:   "a fact stated at ",
			project.ProfileFact:  "a fact in the profile of the platform named at ",
			project.Helper:       "defined at ",
		}[input.Kind], input.Place)
		w.inputs(depth+1, input.Inputs)
	}
}

func (w *explanationWriter) place(depth int, lead string, place explain.Place) {
	if place.File != "" {
		w.line(depth, unstyled, lead+place.Pos().String())
	}
	if place.Text != "" {
		w.line(depth, w.palette.Dim, fmt.Sprintf("%d │ %s", place.Line, place.Text))
	}
}

// value writes a short value after lead, and a long one below it.
func (w *explanationWriter) value(depth int, style func(string) string, lead string, value *doc.Node) {
	var block string
	switch inline := value.String(); {
	case value.Str() == redact.Placeholder:
		w.line(depth, style, lead+redact.Placeholder)
		return
	case strings.Contains(strings.TrimSpace(value.Str()), "\n"):
		block = value.Str()
	case len(inline) > maxInline && value.Text() == "":
		block = string(yamlio.Append(nil, value))
	default:
		w.line(depth, style, lead+inline)
		return
	}
	w.line(depth, style, strings.TrimSpace(lead))
	lines := strings.Split(strings.TrimSuffix(block, "\n"), "\n")
	for _, line := range lines[:min(len(lines), maxValueLines)] {
		w.line(depth+2, style, line)
	}
	if more := len(lines) - maxValueLines; more > 0 {
		w.line(depth+2, w.palette.Dim, "... and "+text.Count(more, "more line"))
	}
}
