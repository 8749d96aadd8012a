package helm

import (
	"encoding/base64"
	"fmt"
	"reflect"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/units"
)

// A standInCertificate has the fields of Sprig's own.
type standInCertificate struct{ Cert, Key string }

// A standIn returns the text that takes the place of a function's result, or of a "certificate" or its "key".
type standIn func(name string, args []any) string

// addStandIns replaces the functions whose results cannot be repeated. Making real keys would also be most of a render's cost.
func (f *fakeRandom) addStandIns(functions template.FuncMap, text standIn) {
	certificate := func() standInCertificate { return standInCertificate{text("certificate", nil), text("key", nil)} }
	for _, name := range cryptoFunctions {
		functions[name] = func(args ...any) any {
			f.called[name] = true
			if strings.Contains(name, "Cert") || strings.Contains(name, "CA") {
				return certificate()
			}
			return text(name, args)
		}
	}
	// This one draws nothing, but would refuse a stand-in.
	build := reflect.ValueOf(sprig.TxtFuncMap()["buildCustomCert"])
	functions["buildCustomCert"] = func(cert, key string) (any, error) {
		if units.HoldsUnknown(doc.Strings(cert, key)) {
			return certificate(), nil
		}
		results := build.Call([]reflect.Value{reflect.ValueOf(cert), reflect.ValueOf(key)})
		err, _ := results[1].Interface().(error)
		return results[0].Interface(), err
	}
}

// unknown is the [standIn] for a value that only the cluster has.
func (f *fakeRandom) unknown(name string, _ []any) string {
	return units.Unknown(name) + strings.Repeat("x", f.number)
}

// lookalike is the [standIn] for a tree. It has the form of the real result and varies where that does, so
// a part that a template cuts out of it still differs between trials, and cannot pass for a fixed value.
func (f *fakeRandom) lookalike(name string, args []any) string {
	const (
		bcryptPrefix = "$2a$10$"
		bcryptLength = 53
		twoBlocks    = 32
	)
	switch name {
	case "bcrypt":
		return bcryptPrefix + f.text(letters+digits, bcryptLength)
	case "htpasswd":
		return fmt.Sprint(args[:min(len(args), 1)]...) + ":" + f.lookalike("bcrypt", nil)
	case "encryptAES":
		return base64.StdEncoding.EncodeToString(f.bytes(twoBlocks))
	case "certificate":
		return f.pem("CERTIFICATE")
	}
	return f.pem("RSA PRIVATE KEY")
}

// pem returns a block as long as that of a 4,096-bit key. Its last line marks it as a stand-in.
func (f *fakeRandom) pem(label string) string {
	const lines, width = 49, 64
	var body strings.Builder
	for range lines {
		body.WriteString(f.text(letters+digits, width) + "\n")
	}
	return fmt.Sprintf("-----BEGIN %s-----\n%s%s\n-----END %[1]s-----\n", label, body.String(), units.Unknown(""))
}
