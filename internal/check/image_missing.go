package check

import (
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/images"
	"sluice.dev/sluice/internal/kube/objects"
)

// ImageMissing names this rule.
const ImageMissing findings.Rule = "image-missing"

var imageMissingRule = Rule{
	ID: ImageMissing, run: imageMissing,
	Summary: "An image, tag or digest is not in its registry.",
}

func imageMissing(x *index) {
	for _, w := range x.workloads {
		pullPolicies(x, w)
	}
	if x.images == nil {
		return
	}
	for _, o := range x.objects {
		for image := range pulledImages(o) {
			if x.images[image.Str()].Status == images.Missing {
				x.report(x.missingImage(o, image))
			}
		}
	}
}

func (x *index) missingImage(o *objects.Object, image *doc.Node) findings.Finding {
	name := image.Str()
	_, tag := images.Split(name)
	finding := o.Errorf(ImageMissing, image, "The registry does not have the image %s, so the pod would stay in ImagePullBackOff.", name)
	switch {
	case strings.Contains(name, "@"):
		finding.Fix = "use a digest that this repository has; a copy in another registry may have another digest"
	case tag == "":
		finding.Fix = "name a tag that the repository has, since no tag means `latest`"
	default:
		finding.Fix = "correct the repository or the tag, or push the image"
	}
	if o.Bundle != "" {
		finding.Fix += "; then run `sluice lock`"
	}
	// CRI-O searches several registries for a short name, and an image stream may stand in for it.
	if x.facts.HasSCCs() && images.StatedRegistry(name) == "" {
		finding.Message += " That is Docker Hub's answer, and the cluster may look for this short name elsewhere."
		return finding.AsWarning()
	}
	if w := x.workloadOf(o); w != nil && x.mayBeMutated(w) {
		finding.Message += " A webhook may send it to a mirror first."
		return finding.AsWarning()
	}
	return finding.AsWarningIf(!o.GroupKind().IsBuiltin()) // An operator may complete the name, or never use it.
}
