package check

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/admission"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

// ImageUser names this rule.
const ImageUser findings.Rule = "image-user"

var imageUserRule = Rule{
	ID: ImageUser, run: imageUser,
	Summary: "A container's user may not start, use its files or bind its port.",
}

// A userCheck judges the users of one workload's containers.
type userCheck struct {
	*index
	w        *workload
	assigned admission.Assigned
}

func imageUser(x *index) {
	for _, w := range x.workloads {
		u := userCheck{index: x, w: w}
		if x.facts.HasSCCs() {
			assigned, admitted := x.admission().Assigns(w.Object)
			if !admitted {
				continue // That is pod-admission's finding.
			}
			u.assigned = assigned
		}
		for c := range x.imageContainers(w) {
			// The first fault hides the others, and its repair often ends them.
			for _, judge := range [...]func(imageContainer) (findings.Finding, bool){u.refusedByKubelet, u.lowPort, u.replacedBySCC, u.chownWithoutRoot, u.freshVolume, u.unreadableFile, u.exposedFile} {
				if finding, found := judge(c); found {
					x.reportFromLock(w, c.Get("image"), finding)
					break
				}
			}
		}
	}
}

// nonRootUser describes the user of a container that is known not to run as root, or returns "".
func (u userCheck) nonRootUser(c imageContainer) string {
	switch stated := c.security("runAsUser"); {
	case stated.IntOr(0) > 0:
		return "user " + stated.Text()
	case stated.IsSet():
		return ""
	case u.assigned.User:
		return "the user that SCC " + u.assigned.SCC + " assigns"
	case c.image.Config != nil && !c.image.Config.IsRoot():
		return "its image's user " + c.image.Config.UserName()
	case c.security("runAsNonRoot").IsTrue():
		return "a user other than root"
	}
	return ""
}

// refusedByKubelet finds an image whose user the kubelet cannot tell from root, where root is forbidden.
func (u userCheck) refusedByKubelet(c imageContainer) (finding findings.Finding, found bool) {
	config := c.image.Config
	stated := c.security("runAsNonRoot")
	forbidsRoot := stated.IsTrue() || !stated.IsSet() && u.assigned.NonRoot
	if config == nil || !forbidsRoot || c.security("runAsUser").IsSet() || u.assigned.User {
		return finding, false
	}
	at := stated
	demand := "has runAsNonRoot"
	if !stated.IsSet() {
		at = c.Get("image")
		demand = "gets runAsNonRoot from SCC " + u.assigned.SCC
	}
	switch {
	case config.IsRoot():
		finding = u.w.Errorf(ImageUser, at, "Container %q %s, and its image runs as root, so the kubelet would never start it (CreateContainerConfigError).", c.name(), demand).
			WithFix("set runAsUser to a user that the image works as, or use an image that does not run as root")
	case config.HasNamedUser():
		finding = u.w.Errorf(ImageUser, at, "Container %q %s, and its image names its user %s instead of giving a number, so the kubelet would never start it "+
			`(CreateContainerConfigError: "cannot verify user is non-root").`, c.name(), demand, config.UserName()).
			WithFixf("set runAsUser to the number that %s has in the image", config.UserName())
	default:
		return finding, false
	}
	// SCCs skip the default namespace, and would assign a user in any other.
	return finding.AsWarningIf(u.facts.HasSCCs() && u.guessed[u.w.ID()]), true
}

// replacedBySCC finds an image that is built for a user which OpenShift replaces. One that is built for OpenShift names a number.
func (u userCheck) replacedBySCC(c imageContainer) (finding findings.Finding, found bool) {
	config := c.image.Config
	if config == nil || !u.assigned.User || c.security("runAsUser").IsSet() {
		return finding, false
	}
	// These show that the container was tried as another user, or that it writes nothing to the image's files.
	if c.security("runAsNonRoot").IsTrue() || c.Get("securityContext", "readOnlyRootFilesystem").IsTrue() || c.isInit() && !changesOwnership(c.Node) {
		return finding, false
	}
	user := config.UserName()
	switch {
	case config.IsRoot():
		user = "root"
	case !config.HasNamedUser() || user == "nobody" || user == "nonroot":
		return finding, false
	}
	return u.w.Errorf(ImageUser, c.Get("image"), "The image of container %q is built to run as %s, and SCC %s gives it an arbitrary user instead. "+
		`Unless its files are writable for group 0, it would fail with "permission denied".`, c.name(), user, u.assigned.SCC).
		WithFixf("use an image that runs as any user, or bind service account %s to ClusterRole %sanyuid; if it does run as any user, set runAsNonRoot: true",
			objects.ServiceAccount(u.w.pod), rbac.SCCRolePrefix).AsWarning(), true
}

// chownWithoutRoot finds an init container that hands files to another user, which only root may do.
func (u userCheck) chownWithoutRoot(c imageContainer) (finding findings.Finding, found bool) {
	if !c.isInit() || u.nonRootUser(c) == "" {
		return finding, false
	}
	own := c.security("runAsUser")
	argv := argvOf(c.Node)
	line := objects.CommandLine(c.Node)
	// The script may allow for the failure, or name the container's own user.
	if containsAny(line, "||", "$") || own.IsSet() && strings.Contains(line, own.Text()) || !own.IsSet() && !u.assigned.User {
		return finding, false
	}
	i := slices.IndexFunc(argv, func(word *doc.Node) bool { return slices.Contains(strings.Fields(word.Str()), "chown") })
	if i < 0 {
		return finding, false
	}
	return u.w.Errorf(ImageUser, argv[i], `Container %q runs as %s, and only root may give files to another. Its chown would fail with "operation not permitted".`, c.name(), u.nonRootUser(c)).
		WithFix("remove the step and rely on the pod's fsGroup, or let this container run as root").AsWarning(), true
}

func changesOwnership(container *doc.Node) bool {
	for word := range objects.Commands(container) {
		if strings.Contains(word.Str(), "chown") || strings.Contains(word.Str(), "chmod") {
			return true
		}
	}
	return false
}
