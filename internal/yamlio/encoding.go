package yamlio

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
)

const byteOrderMark = "\ufeff"

// ToUTF8 returns a text file's content without its byte order mark, decoding the UTF-16 that PowerShell writes.
func ToUTF8(text []byte) []byte {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(text, []byte{0xff, 0xfe}):
		order = binary.LittleEndian
	case bytes.HasPrefix(text, []byte{0xfe, 0xff}):
		order = binary.BigEndian
	default:
		return bytes.TrimPrefix(text, []byte(byteOrderMark))
	}
	units := make([]uint16, len(text)/2-1)
	for i := range units {
		units[i] = order.Uint16(text[2+2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}

// normalize returns text as UTF-8 with every line ended by a bare newline.
func normalize(file string, text []byte) ([]byte, error) {
	text = ToUTF8(text)
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	// Files joined with cat keep their marks.
	if mark := []byte("\n" + byteOrderMark); bytes.Contains(text, mark) {
		text = bytes.ReplaceAll(text, mark, []byte("\n"))
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(slices.Clip(text), '\n')
	}
	if utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return text, nil
	}
	pos := doc.Pos{File: file}
	for line := range bytes.Lines(text) {
		if pos.Line++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			break
		}
	}
	return nil, findings.List{mistake(pos, "This line is not UTF-8 text.").WithFix("save the file as UTF-8")}
}
