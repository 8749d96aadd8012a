package source

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

const wildcards = "*?["

// readYAML reads the files that a glob, a file's name or a folder's name stands for.
func readYAML(files *files, pattern string) ([]*objects.Object, findings.List) {
	names, found := glob(files, pattern)
	if len(found) > 0 {
		return nil, found
	}
	if len(names) == 0 {
		return nil, findings.List{findings.Configf(doc.Pos{}, "%q matches no YAML or JSON file.", pattern).
			WithFix("correct the path, which is relative to the folder of this CUE package")}
	}
	var all []*objects.Object
	for _, name := range names {
		if IsKustomization(name) {
			return nil, findings.List{findings.Configf(doc.Pos{}, "%q takes in %s, which is an instruction to kustomize and not an object.", pattern, name).
				WithFix("name its folder in a `kustomize` source, or narrow the glob")}
		}
		text, err := files.read(name)
		if err != nil {
			found = append(found, pathFinding(name, err))
			continue
		}
		read, mistakes := objects.Read(files.shown(name), text)
		all = append(all, read...)
		found = append(found, mistakes...)
	}
	if len(all) == 0 && len(found) == 0 {
		found = append(found, findings.Configf(doc.Pos{}, "There is no object in %q.", pattern).WithFix("add the manifests, or remove the source"))
	}
	return all, found
}

// IsKustomization reports whether a slash path has a name that kustomize looks for.
func IsKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// IsManifest reports whether a folder source would read a file of this name.
func IsManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

// glob returns the sorted files that a pattern matches. A folder named outright stands for every manifest below it.
// As in a shell, a wildcard skips hidden names.
func glob(files *files, pattern string) ([]string, findings.List) {
	g := globber{files: files, seen: map[visit]bool{}}
	// A name that exists means itself, even with brackets in it.
	switch found, err := files.find(pattern); {
	case err == nil && !found.mode.IsDir():
		return []string{pattern}, nil
	case err == nil:
		g.match(pattern, []string{"**", "*"})
	case !strings.ContainsAny(pattern, wildcards):
		return nil, findings.List{pathFinding(pattern, err)}
	default:
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, findings.List{findings.Configf(doc.Pos{}, "%q is not a valid glob.", pattern).WithFix("close every [ with a ]")}
		}
		segments := strings.Split(pattern, "/")
		if segments[len(segments)-1] == "**" {
			segments = append(segments, "*")
		}
		g.match(".", segments)
	}
	slices.Sort(g.names)
	return g.names, g.found
}

type globber struct {
	files *files
	// seen keeps links from giving a file twice, or leading in a circle.
	seen  map[visit]bool
	names []string
	found findings.List
}

// A visit is a file or folder, and the number of segments that were left to match there.
type visit struct {
	name string
	left int
}

func (g *globber) match(name string, segments []string) {
	found, err := g.files.find(name)
	if err != nil {
		// A file that the pattern would take must not go missing in silence; nor may a folder that it would search.
		if len(segments) == 0 || !errors.Is(err, fs.ErrNotExist) {
			g.fail(name, err)
		}
		return
	}
	here := visit{found.name, len(segments)}
	if g.seen[here] || found.mode.IsDir() == (len(segments) == 0) {
		return
	}
	g.seen[here] = true
	switch {
	case len(segments) == 0:
		g.names = append(g.names, name)
	case !strings.ContainsAny(segments[0], wildcards):
		next := path.Join(name, segments[0])
		if _, err := g.files.find(next); !errors.Is(err, fs.ErrNotExist) {
			g.match(next, segments[1:])
		}
	default:
		g.search(name, found.name, segments)
	}
}

// search matches the entries of a folder against a segment with wildcards.
func (g *globber) search(dir, resolved string, segments []string) {
	entries, err := fs.ReadDir(g.files.fsys, resolved)
	if err != nil {
		g.fail(dir, err)
		return
	}
	segment := segments[0]
	rest := segments[1:]
	if segment == "**" {
		g.match(dir, rest)
		segment = "*"
		rest = segments
	}
	for _, entry := range entries {
		name := entry.Name()
		switch matches, _ := path.Match(segment, name); {
		case !matches, name[0] == '.' && segment[0] != '.':
		case len(rest) > 0 && entry.Type().IsRegular():
		case len(rest) == 0 && strings.HasSuffix(segment, "*") && !IsManifest(name):
		default:
			g.match(path.Join(dir, name), rest)
		}
	}
}

func (g *globber) fail(name string, err error) {
	if finding := pathFinding(name, err); !slices.Contains(g.found, finding) {
		g.found = append(g.found, finding)
	}
}
