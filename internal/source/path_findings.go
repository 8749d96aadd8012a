package source

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/yamlio"
)

// pathFinding says why a path cannot be used.
func pathFinding(name string, err error) findings.Finding {
	if limit, ok := errors.AsType[yamlio.LimitError](err); ok {
		return limit.Finding
	}
	if omitted, ok := errors.AsType[OmittedError](err); ok {
		return findings.Configf(doc.Pos{}, "%q %s.", name, omitted.Reason).WithFix(omitted.Fix)
	}
	finding := findings.Configf(doc.Pos{}, "%q %v.", name, err)
	var failure *fs.PathError
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return findings.Configf(doc.Pos{}, "%q does not exist.", name).WithFix("correct the path, which is relative to the folder of the file that names it")
	case errors.As(err, &failure):
		return findings.Configf(doc.Pos{}, "%q cannot be read: %v.", name, failure.Err).WithFix("check the file and its permissions")
	case errors.Is(err, errLinkLoop), errors.Is(err, errNotFile):
		return finding.WithFix("replace it with the file itself")
	}
	return finding.WithFix("keep the files inside the project, and name them by a relative path")
}

func asPathFinding(name string, err error) error {
	if err == nil {
		return nil
	}
	return pathFinding(name, err)
}

// A path's finding is worded for a project, since a file is read before it is known who asks. These two word it for the others.

// aboutRemote is for a path that is confined to a remote tree.
func aboutRemote(finding findings.Finding) findings.Finding {
	return reworded(finding, "the remote source",
		"the folder of this CUE package", "`from`",
		"a folder of the project", "a folder of the remote source",
		"unpack it in the project, and add", "if the remote source holds it, add",
		`"../FOLDER"`, `"FOLDER"`)
}

// aboutRepository is for a path in a repository that an agent reads.
func aboutRepository(finding findings.Finding) findings.Finding {
	return reworded(finding, "the repository", ", which is relative to the folder of the file that names it", "")
}

// reworded names another place than the project as the limit of a path. pairs holds further phrases, each before its replacement.
func reworded(finding findings.Finding, place string, pairs ...string) findings.Finding {
	for _, word := range []string{"outside ", "leaves ", "inside "} {
		pairs = append(pairs, word+"the project", word+place)
	}
	words := strings.NewReplacer(pairs...)
	finding.Message = words.Replace(finding.Message)
	finding.Fix = words.Replace(finding.Fix)
	return finding
}
