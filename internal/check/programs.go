package check

import (
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/images"
	"sluice.dev/sluice/internal/kube/kinds"
)

// repositoryAndTag splits a container's image, and drops its digest.
func repositoryAndTag(container *doc.Node) (repository, tag string) {
	return images.Split(container.Get("image").Str())
}

// programOf returns the well-known program in a container's image, or nil.
func programOf(container *doc.Node) (name string, program *kinds.Program) {
	repository, _ := repositoryAndTag(container)
	return kinds.ProgramIn(repository)
}

// knownImagesOf returns the entries of cue/kinds/images.cue that apply to a container's image.
func knownImagesOf(container *doc.Node) (entries []*kinds.KnownImage) {
	repository, tag := repositoryAndTag(container)
	for _, entry := range kinds.KnownImages(repository) {
		if (entry.Tags == nil || containsAny(tag, entry.Tags...)) && !containsAny(tag, entry.ExceptTags...) && isReleaseIn(container, entry.Since, entry.Before) {
			entries = append(entries, entry)
		}
	}
	return entries
}
