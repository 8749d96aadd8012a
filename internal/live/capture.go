package live

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
)

var (
	nodeKind         = objects.GroupKind{Kind: "Node"}
	daemonSetKind    = objects.GroupKind{Group: "apps", Kind: "DaemonSet"}
	storageClassKind = objects.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
	ingressClassKind = objects.GroupKind{Group: "networking.k8s.io", Kind: "IngressClass"}
	// routerConfig holds the domain, on a cluster that has Routes.
	routerConfig = objects.ID{GroupKind: objects.GroupKind{Group: "config.openshift.io", Kind: "Ingress"}, Name: "cluster"}
)

// A Capture is what a cluster says of itself.
type Capture struct {
	// Facts are as an environment would state them, on top of the platform's profile. What was not learnt is unset.
	Facts *cluster.Facts
	// Evidence says, by fact, how it was learnt or why it was not.
	Evidence map[string]string
}

// Recognised reports whether the cluster showed a sign of its platform.
func (c *Capture) Recognised() bool { return c.Facts.Platform != plainPlatform }

// CUE returns the facts as fields of `cluster`, below comments that give the evidence.
func (c *Capture) CUE() ([]byte, error) {
	var text []byte
	for _, fact := range slices.Sorted(maps.Keys(c.Evidence)) {
		text = fmt.Appendf(text, "// %s: %s.\n", fact, c.Evidence[fact]) // Evidence quotes whatever the cluster said.
	}
	fields, err := project.FormatFacts(c.Facts)
	return slices.Concat(text, []byte("\n"), fields), err
}

// Capture reads the cluster's facts, leaving out what is rendered.
func (c *Cluster) Capture(ctx context.Context, rendered *Rendered) (*Capture, error) {
	facts := &cluster.Facts{Kubernetes: minorVersion.FindStringSubmatch(c.version)[1], Existing: cluster.Existing{}}
	evidence := map[string]string{"kubernetes": fmt.Sprintf("the server's version is %q", c.version)}

	nodes, _ := c.List(ctx, nodeKind)
	facts.Platform, evidence["platform"] = detectPlatform(c.version, c.apis, nodes)
	profile, err := project.Facts(doc.StringMap(map[string]string{"platform": facts.Platform, "kubernetes": facts.Kubernetes}))
	if err != nil {
		return nil, fmt.Errorf("the cluster runs Kubernetes %s, which Sluice does not support", facts.Kubernetes)
	}
	facts.APIs = c.addOnAPIs(profile, rendered)

	if len(nodes) == 0 {
		evidence["nodes"] = "not learnt, as no node could be seen"
	} else {
		facts.Nodes = poolsOf(nodes)
		// A profile's pool stays unless one of its name replaces it.
		for name := range profile.Nodes {
			if _, found := facts.Nodes[name]; !found {
				facts.Nodes[name] = cluster.NodePool{Count: new(0)}
			}
		}
	}
	facts.Host = detectHost(nodes, profile.Host)
	daemonSets, _ := c.List(ctx, daemonSetKind)
	facts.KubeletDir, evidence["kubeletDir"] = detectKubeletDir(nodes, daemonSets)

	if classes, answer := c.List(ctx, storageClassKind); answer == Found {
		facts.StorageClasses = storageClassesOf(rendered.without(classes))
		facts.Provisioners = provisionersOf(rendered.without(classes))
	} else {
		evidence["storageClasses"] = "not learnt, as they could not be listed"
	}

	classes, _ := c.List(ctx, ingressClassKind)
	classes = rendered.without(classes)
	for _, class := range classes {
		declare(facts.Existing, class.ID(), nil)
	}
	// A profile that exposes by Route or by annotation has no use for a class.
	if profile.Ingress.Kind != "Route" && len(profile.Ingress.Annotations) == 0 {
		facts.Ingress.Class, evidence["ingress"] = ingressClassOf(classes)
	}
	if config, answer := c.Get(ctx, routerConfig); answer == Found {
		facts.Domain = cmp.Or(config.Get("spec", "appsDomain").Str(), config.Get("spec", "domain").Str())
		evidence["domain"] = "from " + routerConfig.String()
	}
	return &Capture{facts, evidence}, c.Err()
}

// addOnAPIs has false for what the profile promises and the cluster lacks.
func (c *Cluster) addOnAPIs(profile *cluster.Facts, rendered *Rendered) map[string]bool {
	apis := map[string]bool{}
	for api := range profile.APIs {
		apis[api] = false
	}
	for _, api := range c.apis {
		optional := strings.Contains(api, "alpha") || strings.Contains(api, "beta")
		if optional || !kinds.IsKubernetesGroup(objects.GroupOf(api)) {
			apis[api] = true
		}
	}
	maps.DeleteFunc(apis, func(api string, _ bool) bool { return rendered.Serves(api) })
	return apis
}

// storageClassesOf gives the default to the newest class that claims it, as Kubernetes does.
func storageClassesOf(all []*objects.Object) map[string]cluster.StorageClass {
	classes := map[string]cluster.StorageClass{}
	for _, class := range all {
		classes[class.Name()] = cluster.StorageClass{}
	}
	if chosen := newestDefault(all); chosen != "" {
		classes[chosen] = cluster.StorageClass{Default: true}
	}
	return classes
}

func provisionersOf(classes []*objects.Object) map[string]string {
	provisioners := map[string]string{}
	for _, class := range classes {
		provisioners[class.Name()] = class.Get("provisioner").Str()
	}
	return provisioners
}

func ingressClassOf(all []*objects.Object) (class, how string) {
	if chosen := newestDefault(all); chosen != "" {
		return chosen, "the cluster's default IngressClass"
	}
	if len(all) == 1 {
		return all[0].Name(), "the cluster's only IngressClass"
	}
	return "", "not learnt, as no default or only IngressClass could be seen"
}

// newestDefault names the newest class that is marked as the default.
func newestDefault(all []*objects.Object) (name string) {
	newest := ""
	for _, o := range all {
		created := o.Get("metadata", "creationTimestamp").Str()
		if o.IsDefaultClass() && (name == "" || created > newest) {
			name = o.Name()
			newest = created
		}
	}
	return name
}
