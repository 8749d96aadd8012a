package functions

import (
	"path"
	"regexp"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/kubelet"
	"sluice.dev/sluice/internal/transform"
)

var kubeletDirFunction = transform.Descriptor{
	Kind: "KubeletDir", Decode: transform.Decode[kubeletDir], Fact: "kubeletDir",
	Automatic: func(facts *cluster.Facts) transform.Spec {
		if facts.KubeletDir == "" {
			return nil
		}
		return &kubeletDir{Path: facts.KubeletDir}
	},
}

// kubeletDir moves the kubelet's paths to where this cluster's kubelet lives.
type kubeletDir struct {
	Path string `json:"path" doc:"required"`
}

var plainPath = regexp.MustCompile(`^/[\w.@+/-]+$`)

func (k *kubeletDir) Validate() error {
	if !plainPath.MatchString(path.Clean(k.Path)) {
		return transform.Invalid("path", "spec.path must be the absolute path of a folder, with no spaces or shell characters.",
			"write the kubelet's --root-dir, such as "+kubelet.DefaultDir)
	}
	return nil
}

// movedTo is the key under which a pod remembers itself with the kubelet in that folder.
type movedTo string

func (k *kubeletDir) Apply(set *transform.Set) error {
	root := path.Clean(k.Path)
	for _, o := range set.Objects {
		o.UpdatePodSpec(func(pod *doc.Node) *doc.Node {
			return doc.Derive(pod, movedTo(root), func() *doc.Node { return kubelet.Move(pod, root) })
		})
	}
	return nil
}
