package tree

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/yamlio"
)

const kustomizationName = "kustomization.yaml"

// SyncFolder holds the agent's objects. The root's kustomization does not list it.
const SyncFolder = "_sync"

// Sync is what an agent adds to a tree. The zero Sync adds nothing.
type Sync struct {
	// Objects go in [SyncFolder].
	Objects []*objects.Object
	// Folders lists the folder of each step, in the order to apply them: BUNDLE or BUNDLE/STEP.
	Folders []string
	// FolderOf places the objects that are in a BUNDLE/STEP.
	FolderOf map[objects.ID]string
}

// Build lays out an environment's objects, one file each, in the folders of their bundles.
// The order of bundles is kept; the order of objects does not matter. One identity twice is a finding.
func Build(environment string, bundles []string, all []*objects.Object, sync Sync) (*Tree, error) {
	if err := checkNames(environment, bundles); err != nil {
		return nil, findings.List{findings.Configf(doc.Pos{}, "The tree cannot be written: %v.", err)}.In(environment, "")
	}
	listed := make(map[string][]string, len(bundles)+1)
	for _, bundle := range bundles {
		listed[bundle] = nil
	}
	files := make([]File, 0, len(all)+len(bundles)+2)
	owners := make(map[string]*objects.Object, len(all))
	var duplicates findings.List
	var text []byte
	encrypted := map[*objects.EncryptedFile]bool{}
	for i, o := range append(Order(bundles, all), Order(nil, sync.Objects)...) {
		folder := o.Bundle
		switch _, known := listed[folder]; {
		case i >= len(all):
			folder = SyncFolder
		case !known && folder != objects.NamespacesBundle:
			return nil, fmt.Errorf("%s is in the bundle %q, which %q does not have", o.ID(), o.Bundle, environment)
		default:
			folder = cmp.Or(sync.FolderOf[o.ID()], folder)
		}
		name := FileName(o.ID())
		if first, taken := owners[name]; taken {
			duplicates = append(duplicates, duplicate(first, o))
			continue
		}
		owners[name] = o
		switch {
		case o.File == nil:
			text = yamlio.AppendObject(text[:0], o.Root)
		case encrypted[o.File]:
			continue // A SOPS file stays whole, under the name of the first of its objects.
		default:
			text = append(text[:0], o.File.Text...)
			encrypted[o.File] = true
		}
		listed[folder] = append(listed[folder], name)
		files = append(files, File{folder + "/" + name, bytes.Clone(text)})
	}
	if len(duplicates) > 0 {
		return nil, duplicates.In(environment, "")
	}

	for folder, names := range listed {
		files = append(files, File{folder + "/" + kustomizationName, kustomization(names)})
	}
	folders := sync.Folders
	if folders == nil && listed[objects.NamespacesBundle] != nil {
		folders = append([]string{objects.NamespacesBundle}, bundles...)
	} else if folders == nil {
		folders = bundles
	}
	files = append(files, File{kustomizationName, kustomization(folders)})
	return New(environment, append([]string{}, bundles...), files), nil
}

func checkNames(environment string, bundles []string) error {
	byFolder := make(map[string]string, len(bundles))
	for _, bundle := range bundles {
		if err := checkFolderName("bundle", bundle); err != nil {
			return err
		}
		folder := strings.ToLower(bundle)
		if first, taken := byFolder[folder]; taken {
			return fmt.Errorf("the bundles %q and %q would share a folder: rename one", first, bundle)
		}
		byFolder[folder] = bundle
	}
	return checkFolderName("environment", environment)
}

func duplicate(first, second *objects.Object) findings.Finding {
	where := fmt.Sprintf("the bundle %q", first.Bundle)
	if first.Pos().Known() {
		where += ", at " + first.Pos().String()
	}
	return second.ErrorfAt(findings.DuplicateObject, nil, "%s is already in %s, so one would overwrite the other.", first.Blame(), where).
		WithFix("rename or remove one of them")
}

func kustomization(resources []string) []byte {
	const usualLine = 48
	return yamlio.Append(make([]byte, 0, usualLine*(2+len(resources))), doc.Map(
		doc.F("apiVersion", doc.String("kustomize.config.k8s.io/v1beta1")),
		doc.F("kind", doc.String("Kustomization")),
		doc.F("resources", doc.Strings(resources...)),
	))
}
