package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/agent"
)

func readDelivery(node *doc.Node, environment string) (Delivery, error) {
	var d Delivery
	if node == nil {
		return d, nil
	}
	if err := doc.Decode(node, &d, "delivery"); err != nil {
		return d, err
	}
	if d.Git != nil {
		d.Git.Branch = cmp.Or(d.Git.Branch, "hydrated/"+environment)
		clean := path.Clean(d.Git.Path)
		if path.IsAbs(clean) || strings.Contains(clean, `\`) || slices.Contains(strings.Split(clean, "/"), "..") {
			return d, findings.Configf(node.Get("git", "path").Pos(), "`delivery.git.path` must be a folder inside the branch.").
				WithFix(`write it like "clusters/prod"`)
		}
		d.Git.Path = clean
		if clean == "." {
			d.Git.Path = ""
		}
	}
	if d.OCI != nil {
		d.OCI.Tag = cmp.Or(d.OCI.Tag, "latest")
	}
	if d.Sync != nil {
		return d, completeSync(d.Sync, node)
	}
	return d, nil
}

func completeSync(sync *Sync, delivery *doc.Node) error {
	sync.Namespace = cmp.Or(sync.Namespace, sync.Agent.Traits().Namespace)
	targets := slices.DeleteFunc(delivery.Keys(), func(key string) bool { return key != "git" && key != "oci" })
	switch {
	case len(targets) == 0:
		return findings.Configf(sync.Pos, "`delivery.sync` has no target to read.").WithFix("add `delivery.git` or `delivery.oci`")
	case sync.From == "" && len(targets) > 1:
		return findings.Configf(sync.Pos, "`delivery.sync` does not say which of the two targets to read.").
			WithFix(`add from: "git" or from: "oci"`)
	case sync.From == "":
		sync.From = targets[0]
	case !slices.Contains(targets, sync.From):
		return findings.Configf(delivery.Get("sync", "from").Pos(), "`delivery.sync` reads from %s, but there is no `delivery.%[1]s`.", sync.From).
			WithFixf("add it, or write from: %q", targets[0])
	}
	return nil
}

// Delivery says where an environment is published, and who applies it.
type Delivery struct {
	Git  *Git  `json:"git"`
	OCI  *OCI  `json:"oci"`
	Sync *Sync `json:"sync"`
	// ForwardOnly refuses a source revision that is older than the published one.
	ForwardOnly bool `json:"forwardOnly"`
	// RenamedFrom is the environment's earlier name, or "".
	RenamedFrom string `json:"renamedFrom"`
	// OtherEnvironments holds names and patterns of the trees beside the targets that are not the project's to publish.
	OtherEnvironments []string `json:"otherEnvironments"`
	Pos               doc.Pos
}

// Git is a folder of a branch.
type Git struct {
	URL    string `json:"url"`
	Branch string `json:"branch"`
	// Path is clean and relative, and empty for the root.
	Path    string   `json:"path"`
	Propose *Propose `json:"propose"`
	Pos     doc.Pos
}

// Propose names the branch that trees go to, for somebody to merge into the live one.
type Propose struct {
	Branch string `json:"branch"`
	// Forge and Server are empty where the git URL is to tell them.
	Forge  string `json:"forge"`
	Server string `json:"server"`
	Pos    doc.Pos
}

// OCI is a tag in a registry.
type OCI struct {
	Repository string `json:"repository"`
	Tag        string `json:"tag"`
	Pos        doc.Pos
}

// Sync describes the agent that applies an environment.
type Sync struct {
	Agent agent.Agent `json:"agent"`
	// From is "git" or "oci", and that target is set.
	From             string      `json:"from"`
	Namespace        string      `json:"namespace"`
	SecretRef        string      `json:"secretRef"`
	PublicKey        string      `json:"publicKey"`
	DecryptionSecret string      `json:"decryptionSecret"`
	Applications     string      `json:"applications"`
	Patches          []*doc.Node `json:"patches"`
	Pos              doc.Pos
}
