package objects

import (
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/yamlio"
)

// Read returns the objects in a YAML or JSON file as kubectl would see them, with lists unwrapped.
// It reads on past a bad document, so there may be both objects and findings.
func Read(file string, text []byte) ([]*Object, findings.List) {
	documents, err := yamlio.Read(file, text)
	found := findings.Of(err)
	var all []*Object
	names := HookNames{}
	for _, document := range documents {
		first := len(all)
		for _, root := range Unwrap(document.Root) {
			o, err := New(names.Give(root))
			if err != nil {
				found = append(found, findings.Of(err)...)
				continue
			}
			all = append(all, o)
		}
		if tooMany, ok := findings.From(yamlio.CheckCount(file, len(all)+len(found))); ok {
			return nil, tooMany
		}
		for _, duplicate := range document.Duplicates {
			found = append(found, blameDuplicate(all[first:], duplicate))
		}
	}
	keepEncrypted(all, documents, text)
	return all, found
}

// Unwrap returns the items of a List, ConfigMapList and the like, and any other document as it is.
func Unwrap(root *doc.Node) []*doc.Node {
	kind, isList := strings.CutSuffix(root.Get("kind").Str(), "List")
	items := root.Get("items")
	// The items of an encrypted list would lose what decrypts them. [New] refuses it.
	if !isList || mac(root) != "" || items.Kind() != doc.ListKind && items.Kind() != doc.NullKind {
		return []*doc.Node{root}
	}
	var roots []*doc.Node
	for _, item := range items.Items() {
		// The API server leaves the type off the items of a typed list.
		if kind != "" && item.Get("kind") == nil && item.Get("apiVersion") == nil {
			item = item.Set(doc.String(kind), "kind").Set(root.Get("apiVersion"), "apiVersion")
		}
		roots = append(roots, Unwrap(item)...)
	}
	return roots
}

func blameDuplicate(candidates []*Object, duplicate yamlio.Duplicate) findings.Finding {
	finding := duplicate.Finding().AsWarningIf(duplicate.Same)
	finding.Rule = findings.Schema
	for _, o := range candidates {
		if path, found := o.Root.PathTo(duplicate.Kept); found {
			finding.Object = o.Blame()
			finding.Field = path.String()
			finding.Sensitive = o.Is("", "Secret")
		}
	}
	return finding
}
