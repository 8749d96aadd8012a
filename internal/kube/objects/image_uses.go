package objects

import (
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/images"
)

// An ImageUse is a place where an object names an image.
type ImageUse struct {
	// Node is the string that is the image, or that ends with it, as a flag does.
	Node  *doc.Node
	Image string
	// PullPolicy is "" where none is stated.
	PullPolicy string
	// Operated says that the image is a setting from which an operator builds pods.
	Operated bool
	// Inferred says that the table of kinds does not know the field, and that only the value looks like an image.
	// Labelled then says that its field, flag or variable is named like one too.
	Inferred, Labelled bool
}

// ImageUses returns every image that o names: for its pods and its operator's, in its containers' arguments and variables,
// and in a custom resource's fields that are named like one.
func (o *Object) ImageUses() []ImageUse {
	var uses []ImageUse
	seen := map[*doc.Node]bool{}
	add := func(use ImageUse) {
		if !seen[use.Node] && use.Image != "" && (!use.Inferred || images.IsVersioned(use.Image)) {
			seen[use.Node] = true
			uses = append(uses, use)
		}
	}
	holders := append([]*Object{o}, o.OperatorPods()...)
	for _, holder := range holders {
		for image, pullPolicy := range holder.Images() {
			add(ImageUse{Node: image, Image: image.Str(), PullPolicy: pullPolicy, Operated: holder != o})
		}
	}
	for _, holder := range holders {
		for container := range Containers(holder.PodSpec()) {
			inferFromSettings(container, add)
		}
	}
	if !o.GroupKind().IsBuiltin() {
		inferFromFields(o.Get("spec"), add)
	}
	return uses
}

// inferFromSettings offers the values of a container's flags and variables, by which operators learn what to run.
func inferFromSettings(container *doc.Node, add func(ImageUse)) {
	for _, list := range []*doc.Node{container.Get("command"), container.Get("args")} {
		previous := ""
		for _, word := range list.Items() {
			flag, value, joined := strings.Cut(word.Str(), "=")
			if !joined {
				flag = previous
				value = word.Str()
			}
			if strings.HasPrefix(flag, "-") {
				add(ImageUse{Node: word, Image: value, Inferred: true, Labelled: saysImage(flag)})
			}
			previous = ""
			if !joined {
				previous = word.Str()
			}
		}
	}
	for _, variable := range container.Get("env").Items() {
		value := variable.Get("value")
		add(ImageUse{Node: value, Image: value.Str(), Inferred: true, Labelled: saysImage(variable.Get("name").Str())})
	}
}

func inferFromFields(n *doc.Node, add func(ImageUse)) {
	for _, field := range n.Fields() {
		if saysImage(field.Key) {
			add(ImageUse{Node: field.Value, Image: field.Value.Str(), Inferred: true, Labelled: true})
		}
		inferFromFields(field.Value, add)
	}
	for _, item := range n.Items() {
		inferFromFields(item, add)
	}
}

func saysImage(name string) bool { return strings.Contains(strings.ToLower(name), "image") }

// UpdateImageUses replaces the image of each of [Object.ImageUses] for which edit returns a string.
func (o *Object) UpdateImageUses(edit func(ImageUse) *doc.Node) {
	replaced := map[*doc.Node]*doc.Node{}
	for _, use := range o.ImageUses() {
		if image := edit(use); image != nil {
			replaced[use.Node] = doc.String(strings.TrimSuffix(use.Node.Str(), use.Image) + image.Str()).At(image.Pos())
		}
	}
	if len(replaced) == 0 {
		return
	}
	var replace func(*doc.Node) *doc.Node
	replace = func(n *doc.Node) *doc.Node {
		if image := replaced[n]; image != nil {
			return image
		}
		// A YAML alias may make a label the very node that an image is.
		return n.Update(func(inner *doc.Node) *doc.Node {
			if inner == n.Get("metadata") {
				return inner
			}
			return replace(inner)
		}, doc.Each)
	}
	o.Root = replace(o.Root)
}
