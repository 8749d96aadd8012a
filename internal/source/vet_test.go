package source

import (
	"encoding/base64"
	"encoding/binary"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKustomizeReadsWhatPowerShellWrites(t *testing.T) {
	disk := fstest.MapFS{}
	for name, text := range map[string]string{
		"kustomization.yaml": "resources: [two é.yml]\r\nconfigMapGenerator: [{name: c, envs: [c.env], files: [whole.yaml]}]\r\nsortOptions: {order: fifo}\r\n",
		"two é.yml":          "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\r\n---\r\n{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}\r\n",
		"c.env":              "SIZE=größe\r\n",
		"whole.yaml":         "a: b\r\n",
	} {
		data, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+text)))
		require.NoError(t, err)
		disk[name] = &fstest.MapFile{Data: data}
	}
	all, found := readKustomization(newFiles(disk, ""), ".")
	require.Empty(t, found)
	require.Len(t, all, 3)
	assert.Equal(t, "b", all[1].Name())
	assert.Equal(t, "größe", all[2].Get("data", "SIZE").Str())
	assert.Equal(t, base64.StdEncoding.EncodeToString(disk["whole.yaml"].Data), all[2].Get("binaryData", "whole.yaml").Str())
}

func TestKustomizeLosesNoDocumentToBareCarriageReturns(t *testing.T) {
	all, found := readKustomization(newFiles(fstest.MapFS{
		"kustomization.yaml": {Data: []byte("resources: [two.yaml]")},
		"two.yaml":           {Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\r---\r{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}\r")},
	}, ""), ".")
	require.Empty(t, found)
	assert.Len(t, all, 2)
}
