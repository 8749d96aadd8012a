package doc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Path leads to one value, and reads like spec.containers[name=web].args[0].
// A key that holds a dot or a bracket is quoted: metadata.labels["app.kubernetes.io/name"].
type Path []Step

// A Step is a map's key, a list's index, or the list item whose field Key is Value.
type Step struct {
	Kind  StepKind
	Key   string
	Value string
	Index int
}

// A StepKind says how a [Step] picks its value.
type StepKind uint8

// The kinds of step.
const (
	ByKey StepKind = iota
	ByIndex
	ByMatch
)

// Key returns p followed by map keys.
func (p Path) Key(keys ...string) Path {
	if len(keys) == 0 {
		return slices.Clip(p)
	}
	longer := append(make(Path, 0, len(p)+len(keys)), p...)
	for _, key := range keys {
		longer = append(longer, Step{Key: key})
	}
	return longer
}

// Item returns p followed by item i of list: by its name where that is unique, else by its index.
func (p Path) Item(list *Node, i int) Path {
	name := list.items[i].Get("name").Str()
	named := 0
	for _, item := range list.items {
		if item.Get("name").Str() == name {
			named++
		}
	}
	if name != "" && named == 1 {
		return append(slices.Clip(p), Step{Kind: ByMatch, Key: "name", Value: name})
	}
	return p.Index(i)
}

// Index returns p followed by a list's index.
func (p Path) Index(i int) Path { return append(slices.Clip(p), Step{Kind: ByIndex, Index: i}) }

func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case step.Kind == ByIndex:
			fmt.Fprintf(&text, "[%d]", step.Index)
		case step.Kind == ByMatch && isBare(step.Value, `[]"`):
			fmt.Fprintf(&text, "[%s=%s]", step.Key, step.Value)
		case step.Kind == ByMatch:
			fmt.Fprintf(&text, "[%s=%q]", step.Key, step.Value)
		case !isBare(step.Key, `[]".`):
			fmt.Fprintf(&text, "[%q]", step.Key)
		case i > 0:
			text.WriteString("." + step.Key)
		default:
			text.WriteString(step.Key)
		}
	}
	return text.String()
}

func isBare(text, special string) bool {
	return text != "" && !strings.ContainsAny(text, special) &&
		!strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || !strconv.IsPrint(r) })
}

// ParsePath reads what [Path.String] writes.
func ParsePath(text string) (Path, error) {
	var path Path
	for rest := text; rest != ""; {
		step, after, ok := parseStep(rest, len(path) == 0)
		if !ok {
			return nil, fmt.Errorf("%q is not a field path such as spec.containers[name=web].args[0]", text)
		}
		path = append(path, step)
		rest = after
	}
	return path, nil
}

func parseStep(text string, first bool) (step Step, rest string, ok bool) {
	inside, bracketed := strings.CutPrefix(text, "[")
	if !bracketed {
		text, dotted := strings.CutPrefix(text, ".")
		end := strings.IndexAny(text+".", ".[")
		return Step{Key: text[:end]}, text[end:], end > 0 && (dotted || first)
	}
	if strings.HasPrefix(inside, `"`) {
		key, rest, ok := parseOperand(inside)
		return Step{Key: key}, rest, ok
	}
	if end := strings.IndexAny(inside, "=]"); end > 0 && inside[end] == '=' {
		value, rest, ok := parseOperand(inside[end+1:])
		return Step{Kind: ByMatch, Key: inside[:end], Value: value}, rest, ok
	}
	digits, rest, ok := strings.Cut(inside, "]")
	index, err := strconv.Atoi(digits)
	return Step{Kind: ByIndex, Index: index}, rest, ok && err == nil && index >= 0
}

// parseOperand reads bare or quoted text, and the bracket that closes it.
func parseOperand(text string) (operand, rest string, ok bool) {
	if !strings.HasPrefix(text, `"`) {
		return strings.Cut(text, "]")
	}
	quoted, err := strconv.QuotedPrefix(text)
	if err != nil {
		return "", "", false
	}
	operand, _ = strconv.Unquote(quoted) // QuotedPrefix has vouched for it.
	rest, ok = strings.CutPrefix(text[len(quoted):], "]")
	return operand, rest, ok
}

// Lookup returns the value at path, and the position of the last value on the way that has one.
func (n *Node) Lookup(path Path) (*Node, Pos) {
	pos := n.Pos()
	for _, step := range path {
		n = n.step(step)
		pos = n.Pos().Or(pos)
	}
	return n, pos
}

func (n *Node) step(step Step) *Node {
	if step.Kind == ByKey {
		return n.Get(step.Key)
	}
	for i, item := range n.Items() {
		if step.Kind == ByIndex && i == step.Index || step.Kind == ByMatch && item.Get(step.Key).Text() == step.Value {
			return item
		}
	}
	return nil
}

// PathTo finds target, by identity, somewhere below n. It lets code that walks
// a document carry no path, and pay for one only when it has something to report.
func (n *Node) PathTo(target *Node) (path Path, found bool) {
	if n == target {
		return nil, n != nil
	}
	for _, field := range n.Fields() {
		if rest, found := field.Value.PathTo(target); found {
			return append(Path{}.Key(field.Key), rest...), true
		}
	}
	for i, item := range n.Items() {
		if rest, found := item.PathTo(target); found {
			return append(Path{}.Item(n, i), rest...), true
		}
	}
	return nil, false
}
