package live

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/render"
)

// A CaptureRequest is the input of [CaptureFacts].
type CaptureRequest struct {
	Access
	// Result, if set, is an environment of the project in Root. What it renders is left out, and what it refers to is added.
	Result *render.Result
	Root   string
	// CRDDir, if set, gets the schemas of the cluster's CRDs.
	CRDDir string
	// ObjectDir, if set, gets the objects that the rules read.
	ObjectDir string
}

// Captured is the result of [CaptureFacts].
type Captured struct {
	*Capture
	// Gaps says what could not be read.
	Gaps          findings.List
	crds, objects []*objects.Object
}

// CaptureFacts connects to a cluster, and reads its facts.
func CaptureFacts(ctx context.Context, request CaptureRequest) (Captured, error) {
	crdDir, err := asInFacts(request.CRDDir, request.Root)
	if err != nil {
		return Captured{}, fmt.Errorf("--crds: %w", err)
	}
	objectDir, err := asInFacts(request.ObjectDir, request.Root)
	if err != nil {
		return Captured{}, fmt.Errorf("--objects: %w", err)
	}
	captured, err := Visit(ctx, request.Access, request.read)
	if err != nil {
		return Captured{}, err
	}
	if len(captured.crds) > 0 {
		if err := writeCRDs(request.CRDDir, captured.crds); err != nil {
			return Captured{}, fmt.Errorf("--crds: %w", err)
		}
		captured.Facts.CRDs = []string{path.Join(crdDir, "*.yaml")}
	} else if request.CRDDir != "" {
		captured.Evidence["crds"] = "none written, as none could be seen that is not rendered"
	}
	if len(captured.objects) > 0 {
		if err := writeObjects(request.ObjectDir, captured.objects); err != nil {
			return Captured{}, fmt.Errorf("--objects: %w", err)
		}
		captured.Facts.Objects = []string{path.Join(objectDir, objectsFile)}
	} else if request.ObjectDir != "" {
		captured.Evidence["objects"] = "none written, as none could be seen that is not rendered"
	}
	return captured, nil
}

func (r CaptureRequest) read(ctx context.Context, c *Cluster) (captured Captured, err error) {
	rendered := &Rendered{}
	var table kinds.Table
	if r.Result != nil {
		rendered = Index(r.Result.Objects, r.Result.Input.Provided)
		table = r.Result.Input.Kinds
	}
	captured.Capture, err = c.Capture(ctx, rendered)
	if err != nil {
		return captured, err
	}
	if r.Result != nil {
		c.addExisting(ctx, captured.Facts.Existing, r.Result, rendered)
	}
	if r.CRDDir != "" {
		captured.crds = c.CRDs(ctx, rendered)
	}
	if r.ObjectDir != "" {
		captured.objects = c.Objects(ctx, table, rendered)
	}
	captured.Gaps = c.Gaps()
	return captured, c.Err()
}

// asInFacts returns dir as a glob must spell it: from the environments of the project at root, or as typed if there is none.
func asInFacts(dir, root string) (string, error) {
	if dir != "" && root != "" {
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return "", err
		}
		if inside, err := filepath.Rel(root, absolute); err != nil || !filepath.IsLocal(inside) {
			return "", fmt.Errorf("%s is outside the project, where an environment cannot read it", dir)
		}
		dir, err = filepath.Rel(filepath.Join(root, "environments"), absolute)
		if err != nil {
			return "", err
		}
	}
	dir = filepath.ToSlash(dir)
	if strings.ContainsAny(dir, `*?[\`) {
		return "", fmt.Errorf("a glob would misread the name %q; choose a plainer one", dir)
	}
	return dir, nil
}
