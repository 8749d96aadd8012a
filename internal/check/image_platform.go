package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/findings"
)

// ImagePlatform names this rule.
const ImagePlatform findings.Rule = "image-platform"

var imagePlatformRule = Rule{
	ID: ImagePlatform, run: imagePlatform,
	Summary: "An image is not built for the nodes that its pod may land on.",
}

const (
	archNodeLabel     = "kubernetes.io/arch"
	betaArchNodeLabel = "beta.kubernetes.io/arch"
	betaOSNodeLabel   = "beta.kubernetes.io/os"
	usualArchitecture = "amd64"
)

// nodeArchitectures are those that a pool may have if it states none, the usual one first.
var nodeArchitectures = []string{usualArchitecture, "arm64", "arm", "ppc64le", "s390x", "riscv64"}

func imagePlatform(x *index) {
	nodes := x.placement()
	inContainer := map[objectValue]bool{}
	for _, w := range x.workloads {
		for c := range x.imageContainers(w) {
			if w.custom {
				inContainer[objectValue{w.Resource(), c.Get("image")}] = true
			}
			if built := buildOf(c.Get("image"), c.image.Platforms); len(built.platforms) > 0 {
				x.judgeBuild(w, built, nodes.landings(w))
			}
		}
	}
	// An operator chooses the nodes for the other images of its kind.
	for _, o := range x.objects {
		for _, path := range o.Meaning().Images {
			for image := range o.Root.All(path...) {
				if !inContainer[objectValue{o, image}] {
					w := &workload{Object: o, custom: true}
					x.judgeBuild(w, buildOf(image, x.images[image.Str()].Platforms), nodes.landings(w))
				}
			}
		}
	}
}

// A landing is a pool that a pod may land in.
type landing struct {
	pool, os string
	// architectures has the pool's own, or else every one that the pod accepts.
	architectures []string
	stated        bool
	odds          placementOdds
}

// landings returns the pools that fit w best.
func (p *placement) landings(w *workload) []landing {
	// The scheduler has no say in these.
	anywhere := w.pod == nil || w.pod.Get("nodeName").Str() != ""
	best := placementRefused
	var all []landing
	for _, pool := range p.pools {
		stated := pool.Labels[archNodeLabel]
		l := landing{pool: pool.name, os: cmp.Or(pool.Labels[osNodeLabel], "linux"), stated: stated != "", odds: placementRefused}
		candidates := nodeArchitectures
		if l.stated {
			candidates = []string{stated}
		}
		for _, architecture := range candidates {
			odds := placementFits
			if !anywhere {
				odds = p.judge(w, withPlatform(pool, l.os, architecture)).odds
			}
			if odds != placementRefused {
				l.architectures = append(l.architectures, architecture)
				l.odds = min(l.odds, odds)
			}
		}
		if l.odds != placementRefused && (l.os == "windows" || !w.needsWindows()) {
			all = append(all, l)
			best = min(best, l.odds)
		}
	}
	if len(all) == 0 && w.needsWindows() { // Profiles assume that there are no Windows nodes.
		return []landing{{os: "windows", architectures: []string{usualArchitecture}, odds: placementDoubtful}}
	}
	return slices.DeleteFunc(all, func(l landing) bool { return l.odds > best })
}

func withPlatform(pool placementPool, os, architecture string) placementPool {
	labels := map[string]string{archNodeLabel: architecture, betaArchNodeLabel: architecture, betaOSNodeLabel: os}
	maps.Copy(labels, pool.Labels)
	pool.Labels = labels
	return pool
}

// String reads like "the nodes of pool arm are linux/arm64".
func (l landing) String() string {
	switch {
	case l.stated:
		return fmt.Sprintf("the nodes of pool %s are %s/%s", l.pool, l.os, l.architectures[0])
	case l.pool == "":
		return "the pod asks for Windows nodes"
	case len(l.architectures) == len(nodeArchitectures):
		return fmt.Sprintf("the nodes of pool %s run %s", l.pool, l.os)
	}
	return fmt.Sprintf("the pod asks for %s nodes with %s", l.os, strings.Join(l.architectures, " or "))
}

func (x *index) judgeBuild(w *workload, built imageBuild, landings []landing) {
	if len(built.platforms) == 0 || len(landings) == 0 {
		return
	}
	failing := slices.DeleteFunc(slices.Clone(landings), func(l landing) bool {
		return slices.ContainsFunc(l.architectures, func(architecture string) bool { return built.runsOn(l.os, architecture) })
	})
	const outcome = `("no match for platform in manifest", or "exec format error")`
	switch {
	case len(failing) == len(landings):
		finding := w.Errorf(ImagePlatform, built.image, "%s, and %s, so it would never run %s.", built, failing[0], outcome).
			WithFixf("use an image that is built for %s/%s, or send the pod to other nodes", failing[0].os, failing[0].architectures[0])
		x.reportFromLock(w, built.image, finding.AsWarningIf(built.byName || failing[0].odds == placementDoubtful))
	case w.picksNodesUnseen():
	case len(failing) > 0:
		finding := w.Errorf(ImagePlatform, built.image, "%s, and %s, so each pod that lands there would fail %s.", built, failing[0], outcome).
			WithFixf("add %s to the pod's nodeSelector, or use an image that is also built for %s/%s",
				built.selectorFor(landings, failing[0]), failing[0].os, failing[0].architectures[0])
		// Only a DaemonSet is sure to land there.
		x.reportFromLock(w, built.image, finding.AsWarningIf(built.byName || failing[0].odds == placementDoubtful || w.Kind() != "DaemonSet"))
	case !x.statesArchitecture() && landings[0].architectures[0] == usualArchitecture && !built.runsOn(landings[0].os, usualArchitecture):
		x.report(w.Errorf(ImagePlatform, built.image, "%s. The facts do not state the nodes' architecture, and on amd64 it would never run %s.", built, outcome).
			WithFixf("build the image for linux/amd64 too, or state the pools' label %s in `cluster: nodes`", archNodeLabel).
			AsWarning())
	}
}

// selectorFor returns a label that keeps the pod out of one pool, and in another where the image runs.
func (b imageBuild) selectorFor(landings []landing, failing landing) string {
	for _, l := range landings {
		for _, architecture := range l.architectures {
			switch {
			case !b.runsOn(l.os, architecture):
			case l.os != failing.os:
				return osNodeLabel + ": " + l.os
			default:
				return archNodeLabel + ": " + architecture
			}
		}
	}
	return ""
}

// picksNodesUnseen reports whether w's nodes are narrowed by something that pools seldom state, and that may settle their platform.
func (w *workload) picksNodesUnseen() bool {
	return w.pod == nil || w.pod.Get("nodeName").Str() != "" || w.pod.Get("runtimeClassName").Str() != "" ||
		w.selectsNodesBy(hostnameNodeLabel, "node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type")
}

func (x *index) statesArchitecture() bool {
	for _, pool := range x.facts.Nodes {
		if pool.Labels[archNodeLabel] != "" {
			return true
		}
	}
	return false
}
