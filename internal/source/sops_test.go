package source

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestAGeneratorCannotTakeAnEncryptedFile(t *testing.T) {
	const ciphertext = "ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]"
	for kustomization, refused := range map[string]bool{
		"secretGenerator: [{name: s, envs: [a.env]}]":      true,
		"secretGenerator: [{name: s, files: [a.env]}]":     true,
		"secretGenerator: [{name: s, files: [k=a.json]}]":  true,
		"secretGenerator: [{name: s, files: [a.yaml]}]":    true,
		"secretGenerator: [{name: s, files: [a.ini]}]":     true,
		"generators: [plugin.yaml]":                        true,
		"configMapGenerator: [{name: c, envs: [a.env]}]":   true,
		"configMapGenerator: [{name: c, files: [a.yaml]}]": false,
		"secretGenerator: [{name: s, literals: [mac=a]}]":  false,
	} {
		_, found := readKustomization(newFiles(fstest.MapFS{
			"kustomization.yaml": {Data: []byte(kustomization)},
			"plugin.yaml":        {Data: []byte("{apiVersion: builtin, kind: SecretGenerator, metadata: {name: s}, envs: [a.env]}")},
			"a.env":              {Data: []byte("sops_mac=" + ciphertext)},
			"a.json":             {Data: []byte(`{"sops": {"mac": "` + ciphertext + `"}}`)},
			"a.yaml":             {Data: []byte("sops:\n  mac: " + ciphertext)},
			"a.ini":              {Data: []byte("[sops]\nmac   = " + ciphertext)},
		}, ""), ".")
		if !refused {
			assert.Empty(t, found, kustomization)
		} else if assert.Len(t, found, 1, kustomization) {
			assert.Contains(t, found[0].Message, "pods would get the ciphertext", kustomization)
			assert.True(t, found[0].Pos().Known(), kustomization)
		}
	}
}
