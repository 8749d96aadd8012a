package source

import "sluice.dev/sluice/internal/objects"

// encryptedFile returns the SOPS file that kustomize read o from, or nil if kustomize changed o.
func (b *build) encryptedFile(o *objects.Object, name string, read map[string][]*objects.Object) *objects.EncryptedFile {
	if read[name] == nil {
		text, _ := b.files.read(name) // What cannot be read matches nothing.
		read[name], _ = objects.Read(b.files.shown(name), text)
	}
	for _, written := range read[name] {
		// A bare timestamp in SOPS's own fields is a time to kustomize, which may print it otherwise.
		if written.Root.Without("sops").Equal(o.Root.Without("sops")) && written.Get("sops", "mac").Equal(o.Get("sops", "mac")) {
			return written.File
		}
	}
	return nil
}
