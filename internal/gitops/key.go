package gitops

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
)

// The errors here never quote a key, which may be a private one.
var errPrivateKey = errors.New("it holds a private key, which must stay out of the project and the tree")

// cosignKey returns the one PEM public key that text holds.
func cosignKey(text string) (string, error) {
	if strings.Contains(text, "PRIVATE KEY") {
		return "", errPrivateKey
	}
	block, rest := pem.Decode([]byte(text))
	if block == nil || block.Type != "PUBLIC KEY" || strings.TrimSpace(string(rest)) != "" {
		return "", errors.New("an artifact is verified with one PEM block of the type PUBLIC KEY")
	}
	if _, err := x509.ParsePKIXPublicKey(block.Bytes); err != nil {
		return "", errors.New("its PEM block is not a sound public key")
	}
	return string(pem.EncodeToMemory(block)), nil
}

// openPGPKey returns the armored public keys that text holds.
func openPGPKey(text string) (string, error) {
	if strings.Contains(text, "PRIVATE KEY") {
		return "", errPrivateKey
	}
	if keys, err := openpgp.ReadArmoredKeyRing(strings.NewReader(text)); err != nil || len(keys) == 0 {
		return "", errors.New("a commit is verified with an armored OpenPGP public key")
	}
	return strings.TrimSpace(text) + "\n", nil
}
