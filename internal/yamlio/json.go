package yamlio

import (
	"bytes"
	"encoding/json"
	"errors"

	"sluice.dev/sluice/internal/doc"
)

// readJSON reads a stream of JSON objects. JSON is not quite YAML: tabs, \/ and surrogate pairs differ.
// It reports false for anything else, which is then read as YAML.
func readJSON(file string, text []byte) (documents []Document, isJSON bool) {
	if !bytes.HasPrefix(bytes.TrimLeft(text, " \t\n"), []byte("{")) {
		return nil, false
	}
	r := jsonReader{decoder: json.NewDecoder(bytes.NewReader(text)), text: text, pos: doc.Pos{File: file, Line: 1}}
	r.decoder.UseNumber()
	for r.decoder.More() {
		start := r.decoder.InputOffset()
		line := r.pos.Line + bytes.Count(text[r.offset:start], []byte("\n"))
		root, err := r.value(0)
		if err != nil {
			return nil, false
		}
		documents = append(documents, Document{Root: root, Duplicates: r.duplicates, Text: text[start:r.decoder.InputOffset()], Line: line})
		r.duplicates = nil
	}
	return documents, len(bytes.TrimSpace(text[r.decoder.InputOffset():])) == 0
}

type jsonReader struct {
	decoder *json.Decoder
	text    []byte
	// pos is the line at offset.
	pos        doc.Pos
	offset     int64
	duplicates []Duplicate
}

func (r *jsonReader) token() (json.Token, error) {
	token, err := r.decoder.Token()
	end := r.decoder.InputOffset()
	r.pos.Line += bytes.Count(r.text[r.offset:end], []byte("\n"))
	r.offset = end
	return token, err
}

func (r *jsonReader) value(depth int) (*doc.Node, error) {
	token, err := r.token()
	if err != nil {
		return nil, err
	}
	pos := r.pos
	var node *doc.Node
	switch {
	case depth > maxDepth:
		return nil, errors.New("nested too deeply")
	case token == json.Delim('{'):
		node, err = r.object(depth)
	case token == json.Delim('['):
		node, err = r.array(depth)
	default:
		node, err = doc.FromUnstructured(token)
	}
	return node.At(pos), err
}

func (r *jsonReader) array(depth int) (*doc.Node, error) {
	var items []*doc.Node
	for r.decoder.More() {
		item, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := r.token()
	return doc.List(items...), err
}

func (r *jsonReader) object(depth int) (*doc.Node, error) {
	var fields []doc.Field
	for r.decoder.More() {
		token, err := r.token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string) // The decoder accepts no other key.
		pos := r.pos
		value, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		fields = append(fields, doc.F(key, value.At(pos)))
	}
	r.duplicates = append(r.duplicates, duplicatesIn(fields)...)
	_, err := r.token()
	return doc.Map(fields...), err
}
