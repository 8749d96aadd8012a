package git

import (
	"bytes"
	"crypto/rand"
	"crypto/sha512"
	"encoding/pem"
	"io"

	"golang.org/x/crypto/ssh"
)

// The format is that of `ssh-keygen -Y sign`, which OpenSSH describes in PROTOCOL.sshsig.
const (
	sshMagic     = "SSHSIG"
	sshNamespace = "git"
	sshHashName  = "sha512"
)

type sshSignature struct {
	Version                       uint32
	PublicKey                     []byte
	Namespace, Reserved, HashName string
	Signature                     []byte
}

// sshMessage returns what the key signs for a commit.
func sshMessage(commit io.Reader) ([]byte, error) {
	hash := sha512.New()
	if _, err := io.Copy(hash, commit); err != nil {
		return nil, err
	}
	return append([]byte(sshMagic), ssh.Marshal(struct {
		Namespace, Reserved, HashName string
		Hash                          []byte
	}{sshNamespace, "", sshHashName, hash.Sum(nil)})...), nil
}

func signSSH(key ssh.Signer, commit io.Reader) (string, error) {
	signed, err := sshMessage(commit)
	if err != nil {
		return "", err
	}
	var signature *ssh.Signature
	if rsa, ok := key.(ssh.AlgorithmSigner); ok && key.PublicKey().Type() == ssh.KeyAlgoRSA {
		// The default for RSA is SHA-1, which the format forbids.
		signature, err = rsa.SignWithAlgorithm(rand.Reader, signed, ssh.KeyAlgoRSASHA512)
	} else {
		signature, err = key.Sign(rand.Reader, signed)
	}
	if err != nil {
		return "", err
	}
	blob := append([]byte(sshMagic), ssh.Marshal(sshSignature{1, key.PublicKey().Marshal(), sshNamespace, "", sshHashName, ssh.Marshal(signature)})...)
	return string(pem.EncodeToMemory(&pem.Block{Type: "SSH SIGNATURE", Bytes: blob})), nil
}

func verifySSH(key ssh.PublicKey, commit io.Reader, armored string) bool {
	block, _ := pem.Decode([]byte(armored))
	if block == nil {
		return false
	}
	var envelope sshSignature
	var signature ssh.Signature
	if ssh.Unmarshal(bytes.TrimPrefix(block.Bytes, []byte(sshMagic)), &envelope) != nil || ssh.Unmarshal(envelope.Signature, &signature) != nil {
		return false
	}
	signed, err := sshMessage(commit)
	return err == nil && key.Verify(signed, &signature) == nil
}
