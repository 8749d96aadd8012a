package report

import (
	"encoding/json"
	"io"
	"strings"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/explain"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/follow"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/live/preflight"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/release/gate"
	"sluice.dev/sluice/internal/rollout"
	"sluice.dev/sluice/internal/scaffold/adopt"
	"sluice.dev/sluice/internal/source/lockfile"
)

// A Document is all of standard output under -o json. Its form is public.
type Document struct {
	Findings findings.List `json:"findings"`
	// Error says why the command could not run.
	Error        string                    `json:"error,omitempty"`
	Unchecked    check.Unchecked           `json:"unchecked,omitempty"`
	Unfollowed   []follow.Unfollowed       `json:"unfollowed,omitzero"`
	Withheld     int                       `json:"withheldSecrets,omitempty"`
	Adoption     *adopt.Report             `json:"adoption,omitempty"`
	Facts        *cluster.Facts            `json:"facts,omitempty"`
	Evidence     map[string]string         `json:"evidence,omitempty"`
	DryRun       *preflight.Tally          `json:"dryRun,omitempty"`
	Environments []fleet.Summary           `json:"environments,omitzero"`
	Objects      []*doc.Node               `json:"objects,omitzero"`
	Changes      []diff.Change             `json:"changes,omitzero"`
	Compared     []diff.Environment        `json:"compared,omitzero"`
	Differences  []diff.File               `json:"differences,omitzero"`
	Targets      []publish.Result          `json:"targets,omitzero"`
	Untried      []diff.Change             `json:"untried,omitzero"`
	Wait         *rollout.Waited           `json:"wait,omitempty"`
	Notes        []gate.Note               `json:"notes,omitempty"`
	Discarded    []string                  `json:"discarded,omitempty"`
	Pins         []lockfile.Change         `json:"pins,omitzero"`
	Images       []lockfile.MetadataChange `json:"images,omitempty"`
	Files        []string                  `json:"files,omitzero"`
	Explanations []explain.Explanation     `json:"explanations,omitempty"`
	Version      string                    `json:"version,omitempty"`
	// ImageInventory has a key of its own, as images is what lock inspected.
	ImageInventory []fleet.Image `json:"imageInventory,omitzero"`
	// Status takes the place of Targets.
	Status []rollout.Target `json:"-"`
	// Inventory has a key of its own, as its environments are not rendered trees.
	Inventory []*fleet.Listed      `json:"inventory,omitzero"`
	Bundles   []project.BundleInfo `json:"bundles,omitzero"`
}

// Write prints the document as JSON.
func (d Document) Write(w io.Writer) error {
	if d.Status == nil {
		return JSON(w, d)
	}
	return JSON(w, struct {
		Document
		Targets []rollout.Target `json:"targets"`
	}{d, d.Status})
}

// JSON writes one indented document, in which a CI runner finds no command.
func JSON(w io.Writer, document any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(document); err != nil {
		return err
	}
	_, err := io.WriteString(w, Inert(text.String()))
	return err
}
