package values

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

const mostDataBytes = 1 << 20

func (v *validator) configMap(root *doc.Node) {
	size := 0
	for _, entry := range root.Get("data").Fields() {
		v.key(entry, configKey)
		size += len(entry.Value.Str())
	}
	for _, entry := range root.Get("binaryData").Fields() {
		if v.key(entry, configKey) && root.Get("data", entry.Key) != nil {
			v.refuse(entry.Value, "The key "+quote(entry.Key)+" is in both `data` and `binaryData`", "remove one of the two")
		}
		size += decodedSize(entry.Value.Str())
	}
	v.dataSize(root, size, "data", "binaryData")
}

func decodedSize(encoded string) int {
	return (len(encoded) - strings.Count(encoded, "=") - strings.Count(encoded, "\n") - strings.Count(encoded, "\r")) * 3 / 4
}

func (v *validator) dataSize(root *doc.Node, size int, key, otherKey string) {
	if size <= mostDataBytes {
		return
	}
	if root.Get(key).Len() == 0 {
		key = otherKey
	}
	v.refuseField(root, key, fmt.Sprintf("The values come to %d bytes, but the limit is %d (1 MiB)", size, mostDataBytes),
		"split them between several objects, or put large files in an image or a volume")
}

func (v *validator) secret(root *doc.Node) {
	size := 0
	for _, entry := range root.Get("stringData").Fields() {
		v.secretKey(root, "stringData", entry)
		size += len(entry.Value.Str())
	}
	for _, entry := range root.Get("data").Fields() {
		v.secretKey(root, "data", entry)
		if root.Get("stringData", entry.Key) == nil {
			size += decodedSize(entry.Value.Str())
		}
	}
	v.dataSize(root, size, "data", "stringData")
	v.typedSecret(root)
}

// secretKey does not repeat a key that a typo, as in {password:value}, has joined to its value.
func (v *validator) secretKey(root *doc.Node, field string, entry doc.Field) {
	if strings.ContainsAny(entry.Key, ":= ") {
		v.refuseField(root, field, "A key of `"+field+"` holds ':', '=' or a space", "write each entry as `key: value`, with a space after the colon")
		return
	}
	v.key(entry, configKey)
}

// secretValue returns what the server would store under a key, and its node, which is nil if there is none.
func secretValue(root *doc.Node, key string) (value []byte, at *doc.Node) {
	if plain := root.Get("stringData", key); plain != nil {
		return []byte(plain.Str()), plain
	}
	at = root.Get("data", key)
	value, _ = base64.StdEncoding.DecodeString(at.Str()) // The schema reports bad base64.
	return value, at
}

func (v *validator) typedSecret(root *doc.Node) {
	kind := root.Get("type")
	has := func(key string) bool { return root.Get("stringData", key) != nil || root.Get("data", key) != nil }
	lacks := func(what string) {
		v.refuse(kind, "A Secret of `type` "+kind.Str()+" needs "+what, "add it, or use `type` Opaque")
	}
	switch kind.Str() {
	case "kubernetes.io/service-account-token":
		if blank(root.Get("metadata", "annotations", "kubernetes.io/service-account.name")) {
			lacks("the annotation kubernetes.io/service-account.name")
		}
	case "kubernetes.io/dockercfg", "kubernetes.io/dockerconfigjson":
		key := "." + strings.TrimPrefix(kind.Str(), "kubernetes.io/")
		if value, at := secretValue(root, key); at == nil {
			lacks("the key " + key)
		} else if json.Unmarshal(value, new(map[string]json.RawMessage)) != nil {
			v.refuse(at, "The value of "+key+" is not a JSON object", `give it a Docker configuration, at the least {"auths":{}}`)
		}
	case "kubernetes.io/basic-auth":
		if !has("username") && !has("password") {
			lacks("the key username or password")
		}
	case "kubernetes.io/ssh-auth":
		if value, _ := secretValue(root, "ssh-privatekey"); len(value) == 0 {
			lacks("a value for the key ssh-privatekey")
		}
	case "kubernetes.io/tls":
		if !has("tls.crt") || !has("tls.key") {
			lacks("both of the keys tls.crt and tls.key")
		}
	}
}
