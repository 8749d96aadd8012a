package tree

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"sluice.dev/sluice/internal/kube/objects"
)

// maxStem leaves room for the folders above a file within Windows' 260 characters a path.
const maxStem = 120

var (
	folderName = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$`)
	// deviceName matches what Windows takes for a device, whatever follows the first dot.
	deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
)

// FileName returns the name of an object's file: KIND[.GROUP]_[NAMESPACE_]NAME.yaml in lower case.
// Where that would lose part of the identity, a hash of it follows two underscores, which no other name has.
// As with kubectl, the kind's case does not matter.
func FileName(id objects.ID) string {
	kind := strings.ToLower(id.Kind)
	stem := make([]byte, 0, maxStem+len(".yaml"))
	exact := kind != "" && id.Name != "" && !strings.Contains(kind, ".")
	add := func(separator, part string) {
		if part == "" {
			return
		}
		stem = append(stem, separator...)
		for _, r := range part {
			switch {
			case 'a' <= r && r <= 'z', '0' <= r && r <= '9', r == '-', r == '.' && len(stem) > 0:
			case 'A' <= r && r <= 'Z':
				r = r - 'A' + 'a'
				exact = false
			default:
				r = '-'
				exact = false
			}
			stem = append(stem, byte(r))
		}
	}
	add("", strings.ReplaceAll(kind, ".", "-"))
	if len(kind) <= len("com1") && id.Group != "" && deviceName.MatchString(kind) {
		add("-", id.Group)
		exact = false
	} else {
		add(".", id.Group)
	}
	add("_", id.Namespace)
	add("_", id.Name)
	if exact && len(stem) <= maxStem {
		return string(append(stem, ".yaml"...))
	}
	const hashBytes = 6
	sum := sha256.Sum256([]byte(kind + "\x00" + id.Group + "\x00" + id.Namespace + "\x00" + id.Name))
	return fmt.Sprintf("%s__%x.yaml", stem[:min(len(stem), maxStem-len("__")-2*hashBytes)], sum[:hashBytes])
}

// checkFolderName refuses the name of an environment or a bundle that cannot be a folder on every system.
func checkFolderName(what, name string) error {
	switch {
	case !folderName.MatchString(name) || strings.EqualFold(name, kustomizationName):
		return fmt.Errorf("the %s %q cannot be a folder's name: use letters, digits and dashes", what, name)
	case deviceName.MatchString(name):
		return fmt.Errorf("the %s %q cannot be a folder's name on Windows: rename it", what, name)
	}
	return nil
}
