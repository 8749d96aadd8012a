package check

import (
	"cmp"
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/kubelet"
	"sluice.dev/sluice/internal/kube/objects"
)

// A configMount is one of a container's mounts.
type configMount struct {
	at, volume   *doc.Node
	dir, subPath string
}

// mountsKey is the key under which a pod remembers the mounts of one of its containers.
type mountsKey struct{ container *doc.Node }

// configMountsOf returns a container's mounts. The caller must not change them.
func configMountsOf(pod, c *doc.Node) []configMount {
	written := c.Get("volumeMounts").Items()
	if len(written) == 0 {
		return nil
	}
	return doc.Derive(pod, mountsKey{c}, func() (mounts []configMount) {
		for _, at := range written {
			mounts = append(mounts, configMount{
				at: at, volume: pod.Get("volumes").Find("name", at.Get("name").Str()),
				dir: path.Clean(at.Get("mountPath").Str()), subPath: at.Get("subPath").Str(),
			})
		}
		return mounts
	})
}

// coveringMount returns the deepest mount that a path lies in, and the path within its volume.
func coveringMount(mounts []configMount, file string) (mount *configMount, inVolume string) {
	for i, m := range mounts {
		if rest, within := kubelet.CutDir(file, m.dir); within && (mount == nil || len(m.dir) > len(mount.dir)) {
			mount = &mounts[i]
			inVolume = strings.TrimPrefix(path.Join(m.subPath, rest), "/")
		}
	}
	return mount, inVolume
}

// A configFile is one file of a volume.
type configFile struct {
	name, key string
	// from is nil for a file that no Secret or ConfigMap holds.
	from *provision
	// mode is nil unless the file has one of its own.
	mode *doc.Node
}

// text returns the file's content where it is known, and the object and node that hold it.
func (f configFile) text() (text string, holder *objects.Object, at *doc.Node) {
	if f.from == nil {
		return "", nil, nil
	}
	return f.from.text(f.key)
}

// A configVolume is what the kubelet writes into a volume.
type configVolume struct {
	files   []configFile
	sources []objects.ID
	// closed says that there are no other files. absent lists the optional sources that nothing provides.
	closed bool
	absent []objects.ID
	// mayHoldPaths is false if no file has a slash in its text.
	mayHoldPaths bool
}

type volumeKey struct {
	namespace string
	volume    *doc.Node
}

// volumeContent returns what one of w's volumes holds. The caller must not change it.
func (p *providers) volumeContent(w *workload, volume *doc.Node) *configVolume {
	key := volumeKey{w.Namespace(), volume}
	if content := p.volumes[key]; content != nil {
		return content
	}
	content := &configVolume{}
	p.volumes[key] = content
	sources := volume.Get("projected", "sources").Items()
	if volume.Get("configMap").IsSet() || volume.Get("secret").IsSet() || volume.Get("downwardAPI").IsSet() {
		sources = []*doc.Node{volume}
	}
	content.closed = len(sources) > 0
	for _, source := range sources {
		for _, field := range source.Fields() {
			switch field.Key {
			case "name":
			case "configMap":
				p.addConfigSource(content, providedID("", "ConfigMap", w.Namespace(), field.Value.Get("name").Str()), field.Value)
			case "secret":
				p.addConfigSource(content, providedID("", "Secret", w.Namespace(), cmp.Or(field.Value.Get("secretName"), field.Value.Get("name")).Str()), field.Value)
			case "downwardAPI":
				for _, item := range field.Value.Get("items").Items() {
					content.files = append(content.files, configFile{name: path.Clean(item.Get("path").Str())})
				}
			case "serviceAccountToken", "clusterTrustBundle":
				content.files = append(content.files, configFile{name: path.Clean(field.Value.Get("path").Str())})
			default:
				content.closed = false
			}
		}
	}
	return content
}

func (p *providers) addConfigSource(content *configVolume, id objects.ID, source *doc.Node) {
	held, found := p.provide(id)
	optional := source.Get("optional").IsTrue()
	content.sources = append(content.sources, id)
	isPlain := id.Kind == "ConfigMap" && held.rendered != nil && held.rendered.Get("stringData") == nil
	content.mayHoldPaths = content.mayHoldPaths || !isPlain || hasSlash(held.rendered.Get("data"))
	if !found && optional && !p.required(id, "") {
		content.absent = append(content.absent, id)
		return
	}
	// A missing object or key that is not optional is a missing reference, and is not reported again.
	if items := source.Get("items").Items(); len(items) > 0 {
		from := new(held)
		for _, item := range items {
			if key := item.Get("key").Str(); !optional || !found || held.mayHold(key) {
				content.files = append(content.files, configFile{path.Clean(item.Get("path").Str()), key, from, item.Get("mode")})
			}
		}
		return
	}
	content.closed = content.closed && found && !held.open
	if files := p.filesOf(id, held); len(content.files) == 0 {
		content.files = files
	} else {
		content.files = append(content.files, files...)
	}
}

// filesOf returns a file for each known key of a Secret or ConfigMap. The caller may only append to them.
func (p *providers) filesOf(id objects.ID, held provision) []configFile {
	files, known := p.files[id]
	if known {
		return files
	}
	from := new(held)
	keys := held.keys()
	files = make([]configFile, len(keys))
	for i, key := range keys {
		files[i] = configFile{name: key, key: key, from: from}
	}
	p.files[id] = files
	return files
}

// has reports whether a name is one of the volume's files or folders.
func (v *configVolume) has(name string) bool {
	name = strings.TrimPrefix(name, "..data/")
	return name == "" || name == "." || name == "..data" || slices.ContainsFunc(v.files, func(f configFile) bool {
		_, within := kubelet.CutDir(f.name, name)
		return within
	})
}

func (v *configVolume) names() (names []string) {
	for _, f := range v.files {
		names = append(names, f.name)
	}
	return names
}

// configPathOf returns where a mount puts one of its volume's files, or "".
func configPathOf(m configMount, f configFile) string {
	if m.subPath == "" {
		return path.Join(m.dir, f.name)
	}
	if rest, within := kubelet.CutDir(f.name, path.Clean(m.subPath)); within {
		return m.dir + rest
	}
	return ""
}

func decodeBase64(encoded string) []byte {
	decoded, _ := base64.StdEncoding.DecodeString(encoded) // What is not base64 is another rule's concern.
	return decoded
}

// A mountedFile is a file that a container gets from a ConfigMap or a Secret whose content is in sight.
type mountedFile struct {
	path, content string
	holder        *objects.Object
	at            *doc.Node
}

func (x *index) mountedFiles(w *workload, container *doc.Node) (files []mountedFile) {
	for _, mount := range configMountsOf(w.pod, container) {
		for _, file := range x.provided().volumeContent(w, mount.volume).files {
			content, holder, at := file.text()
			if path := configPathOf(mount, file); path != "" && content != "" {
				files = append(files, mountedFile{path, content, holder, at})
			}
		}
	}
	return files
}

func isAlwaysReadOnly(volume *doc.Node) bool {
	return slices.ContainsFunc([]string{"configMap", "secret", "projected", "downwardAPI"}, func(kind string) bool { return volume.Get(kind).IsSet() })
}

// hasMountNear reports whether a mount covers a path or lies in it.
func (c configContainer) hasMountNear(name string) bool {
	return slices.ContainsFunc(c.mounts, func(m configMount) bool {
		return isWithin(canonicalPath(name), canonicalPath(m.dir)) || isWithin(canonicalPath(m.dir), canonicalPath(name))
	})
}

// statedMode returns the field that gives a file its mode, or nil.
func statedMode(volume *doc.Node, file configFile) *doc.Node {
	return cmp.Or(file.mode, cmp.Or(volume.Get("configMap"), volume.Get("secret"), volume.Get("projected")).Get("defaultMode"))
}
