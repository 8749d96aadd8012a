package openapi

import (
	"cmp"
	"fmt"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

// checkKeys finds the items of a keyed list or a set that server-side apply cannot tell apart.
func (w *walker) checkKeys(list *doc.Node, s *shape) {
	seen := map[string]*doc.Node{}
	for i, item := range list.Items() {
		if !item.IsSet() {
			w.report(BadListKey, w.here().Item(list, i),
				fmt.Sprintf("An item of %s is empty, so server-side apply would refuse the object.", w.subject()), "remove the item, or fill it in")
			continue
		}
		identity, known := s.identify(item)
		switch first := seen[identity]; {
		case !known:
		case first == nil:
			seen[identity] = item
		default:
			w.duplicate(w.here().Item(list, i), s, first, item)
		}
	}
}

// identify returns what makes an item of the list s differ from the others, unless a key is missing or mistyped.
func (s *shape) identify(item *doc.Node) (identity string, known bool) {
	if s.set {
		return item.Text(), s.element.form != structForm && s.element.takes(item.Kind())
	}
	for i, key := range s.keys {
		value := keyOf(item, key)
		switch {
		case i == 0 && (!item.Get(key).IsSet() || !s.element.fields[key].takes(item.Get(key).Kind())):
			return "", false
		case i == 0:
			identity = value
		case value != defaultProtocol: // The usual port then needs no new string.
			identity += "\x00" + value
		}
	}
	return identity, true
}

const defaultProtocol = "TCP"

func keyOf(item *doc.Node, key string) string {
	if key == "protocol" && item.Get(key) == nil {
		return defaultProtocol
	}
	return item.Get(key).Text()
}

func (w *walker) duplicate(path doc.Path, s *shape, first, second *doc.Node) {
	identity := fmt.Sprintf("%q", second.Text())
	fix := "remove one of them"
	if !s.set {
		parts := make([]string, len(s.keys))
		for i, key := range s.keys {
			parts[i] = fmt.Sprintf("%s %q", key, keyOf(second, key))
		}
		identity = strings.Join(parts, " and ")
		if !first.Equal(second) {
			fix = cmp.Or(duplicateFixes[s.element.name], "keep one of them, or give each its own "+s.keys[0])
		}
	}
	where := ""
	if pos := first.Pos(); pos.Known() && pos.File != second.Pos().File {
		where = ", first at " + pos.String()
	} else if pos.Line != second.Pos().Line {
		where = fmt.Sprintf(", first on line %d", pos.Line)
	}
	w.report(BadListKey, path, fmt.Sprintf(
		"The list %s has %s twice%s. Server-side apply would refuse the object with \"duplicate entries for key\".", w.subject(), identity, where), fix)
}

var duplicateFixes = map[string]string{
	"core.v1.EnvVar": "keep one of them; where both are let through, the container sees the last",
}
