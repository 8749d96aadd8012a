package functions

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kubelet"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/transform"
)

var cloudConfigFunction = transform.Descriptor{Kind: "CloudConfig", Decode: transform.Decode[cloudConfig]}

// cloudConfig makes containers read their cloud config, and its CA, from a Secret.
type cloudConfig struct {
	Secret    string    `json:"secret" doc:"required"`
	Key       string    `json:"key"`
	CA        *cloudCA  `json:"ca"`
	Directory string    `json:"directory"`
	Target    *doc.Node `json:"target"`
	Pos       doc.Pos

	target target
}

// A cloudCA says where the certificate of the cloud's private CA is.
type cloudCA struct {
	Secret string `json:"secret"`
	Key    string `json:"key"`
}

// chartCADir is where charts mount a CA from the host. Only the config names it, so no flag gives it away.
const chartCADir = "/etc/cacert"

// Validate also fills in the defaults.
func (c *cloudConfig) Validate() (err error) {
	c.Key = cmp.Or(c.Key, "cloud.conf")
	c.Directory = path.Clean(cmp.Or(c.Directory, "/etc/config"))
	if !plainPath.MatchString(c.Directory) {
		return transform.Invalid("directory", "spec.directory must be the absolute path of a folder, with no spaces or shell characters.", "write a path such as /etc/config")
	}
	if err := validateSecretKey("", c.Secret, c.Key); err != nil {
		return err
	}
	if c.CA != nil {
		c.CA.Secret = cmp.Or(c.CA.Secret, c.Secret)
		c.CA.Key = cmp.Or(c.CA.Key, "ca.crt")
		if err := validateSecretKey("ca.", c.CA.Secret, c.CA.Key); err != nil {
			return err
		}
		if c.CA.Key == c.Key {
			return transform.Invalid("ca.key", "The config and the CA would be the same file.", "give them different keys")
		}
	}
	if c.Target.IsSet() {
		c.target, err = parseTarget(c.Target)
	}
	return err
}

func validateSecretKey(prefix, secret, key string) error {
	if len(validation.IsDNS1123Subdomain(secret)) > 0 {
		return transform.Invalid(prefix+"secret", "spec."+prefix+"secret is not the name of a Secret.", "use lower-case letters, digits, - and .")
	}
	if len(validation.IsConfigMapKey(key)) > 0 {
		return transform.Invalid(prefix+"key", "spec."+prefix+"key is not a key of a Secret.", "use letters, digits, -, _ and .")
	}
	return nil
}

func (c *cloudConfig) Apply(set *transform.Set) (err error) {
	picked := set.Objects
	if c.Target.IsSet() {
		picked, err = c.target.find(picked)
		if err != nil {
			return err
		}
	}
	edited := map[*objects.Object]*doc.Node{}
	for _, o := range picked {
		pod, err := c.pod(o)
		if err != nil {
			return err
		}
		if pod != nil {
			edited[o] = pod
		}
	}
	if len(edited) == 0 {
		return findings.Configf(c.Pos, "CloudConfig found no container with the flag --cloud-config or the variable CLOUD_CONFIG.").
			WithFix("list it where such a container is, or first add the flag with Patch")
	}
	for o, pod := range edited {
		o.UpdatePodSpec(func(*doc.Node) *doc.Node { return pod })
	}
	return nil
}

// pod returns o's new pod spec, or nil if none of its containers reads a cloud config.
func (c *cloudConfig) pod(o *objects.Object) (pod *doc.Node, err error) {
	volumes := o.PodSpec().Get("volumes")
	readers, released := map[*doc.Node]bool{}, map[string]bool{}
	pod = objects.UpdateContainers(o.PodSpec(), func(container *doc.Node) *doc.Node {
		if !isListOrUnset(volumes) || !isListOrUnset(container.Get("volumeMounts")) {
			return container
		}
		edited, dropped, problem := c.container(container, volumes)
		if problem != nil && err == nil {
			err = findings.Configf(c.Pos, "The container %q of %s %s.", container.Get("name").Str(), o.Blame(), problem.what).WithFix(problem.fix)
		}
		if edited == nil {
			return container
		}
		for _, name := range dropped {
			released[name] = true
		}
		readers[edited] = true
		return edited
	})
	if err != nil || len(readers) == 0 {
		return nil, err
	}

	taken := map[string]bool{}
	for container := range objects.Containers(pod) {
		for name := range container.All("volumeMounts", doc.Each, "name") {
			taken[name.Str()] = true
		}
	}
	kept := slices.DeleteFunc(slices.Clone(volumes.Items()), func(volume *doc.Node) bool {
		name := volume.Get("name").Str()
		return released[name] && !taken[name]
	})
	name := "cloud-config"
	for n := 2; taken[name] || doc.List(kept...).Find("name", name) != nil; n++ {
		name = fmt.Sprintf("cloud-config-%d", n)
	}
	mount := doc.Map(doc.F("name", doc.String(name)), doc.F("mountPath", doc.String(c.Directory)), doc.F("readOnly", doc.Bool(true))).AllAt(c.Pos)
	pod = objects.UpdateContainers(pod, func(container *doc.Node) *doc.Node {
		if !readers[container] {
			return container
		}
		return container.Set(container.Get("volumeMounts").Append(mount), "volumeMounts")
	})
	return pod.Set(doc.List(append(kept, c.volume(name))...).At(volumes.Pos()), "volumes"), nil
}

func isListOrUnset(n *doc.Node) bool { return !n.IsSet() || n.Kind() == doc.ListKind }

// A cloudProblem is why a container cannot be edited without loss.
type cloudProblem struct{ what, fix string }

// container points a container at the new files, and takes away the mounts that held the old ones.
// edited is nil if it reads no cloud config.
func (c *cloudConfig) container(container, volumes *doc.Node) (edited *doc.Node, dropped []string, problem *cloudProblem) {
	files := []string{path.Join(c.Directory, c.Key)}
	edited, old := cloudConfigSetting.point(container, files[0])
	if len(old) == 0 {
		return nil, nil, nil
	}
	old = knownPaths(old)
	if len(old) > 1 {
		return nil, nil, &cloudProblem{
			"reads several cloud configs, " + strings.Join(old, " and ") + ", and one file would replace them all",
			"merge them in the Secret and remove the spare flag with Patch, or leave this workload out of spec.target",
		}
	}
	if c.CA != nil {
		var oldCA []string
		files = append(files, path.Join(c.Directory, c.CA.Key))
		edited, oldCA = cloudCASetting.point(edited, files[1])
		old = append(old, knownPaths(oldCA)...)
	}

	const elsewhere = "set spec.directory to a folder that the container does not use"
	others := slices.DeleteFunc(namedPaths(edited), func(name string) bool { return slices.Contains(files, name) || name == c.Directory })
	if other := firstWithin(others, c.Directory); other != "" {
		return nil, nil, &cloudProblem{"also reads " + other + ", which the Secret would hide", elsewhere}
	}
	var kept []*doc.Node
	mounts := edited.Get("volumeMounts")
	for _, mount := range mounts.Items() {
		name, dir := mount.Get("name").Str(), path.Clean(mount.Get("mountPath").Str())
		switch {
		case c.replaces(dir, volumes.Find("name", name), old) && firstWithin(others, dir) == "":
			dropped = append(dropped, name)
		case firstWithin([]string{dir}, c.Directory) != "":
			return nil, nil, &cloudProblem{fmt.Sprintf("already mounts the volume %q at %s", name, dir), elsewhere}
		default:
			kept = append(kept, mount)
		}
	}
	return edited.Set(doc.List(kept...).At(mounts.Pos()), "volumeMounts"), dropped, nil
}

// replaces reports whether a volume that is mounted at dir is there for one of the old files.
func (c *cloudConfig) replaces(dir string, volume *doc.Node, old []string) bool {
	if c.CA != nil && dir == chartCADir && volume.Get("hostPath").IsSet() {
		return true
	}
	// A mount further up, such as / at /host, has other uses.
	return slices.ContainsFunc(old, func(file string) bool { return dir == file || dir == path.Dir(file) })
}

func firstWithin(names []string, dir string) string {
	for _, name := range names {
		if _, within := kubelet.CutDir(name, dir); within {
			return name
		}
	}
	return ""
}

// volume lists the keys, so that a Secret which lacks one is caught before the program looks for its file.
func (c *cloudConfig) volume(name string) *doc.Node {
	source := func(field, secret string, keys ...string) *doc.Node {
		items := doc.List()
		for _, key := range keys {
			items = items.Append(doc.StringMap(map[string]string{"key": key, "path": key}))
		}
		return doc.Map(doc.F(field, doc.String(secret)), doc.F("items", items))
	}
	volume := doc.Map(doc.F("name", doc.String(name)))
	switch {
	case c.CA == nil:
		volume = volume.Set(source("secretName", c.Secret, c.Key), "secret")
	case c.CA.Secret == c.Secret:
		volume = volume.Set(source("secretName", c.Secret, c.Key, c.CA.Key), "secret")
	default:
		volume = volume.Set(doc.List(
			doc.Map(doc.F("secret", source("name", c.Secret, c.Key))),
			doc.Map(doc.F("secret", source("name", c.CA.Secret, c.CA.Key))),
		), "projected", "sources")
	}
	return volume.AllAt(c.Pos)
}
