package git

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

const signingPassphraseVariable = "SLUICE_GIT_SIGNING_PASSPHRASE"

// A Signer signs commits with one key.
type Signer struct {
	// sign returns an armored, detached signature, and made reports whether a signature is this key's.
	sign func(commit io.Reader) (string, error)
	made func(commit io.Reader, signature string) bool
}

// ReadSigner reads an armored OpenPGP private key or an SSH private key. The passphrase comes from the environment.
func ReadSigner(file string) (*Signer, error) {
	text, err := readKeyFile(file)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(text, []byte("-----BEGIN PGP")) {
		return openPGPSigner(text)
	}
	key, err := parseSSHKey(text, signingPassphraseVariable)
	if err != nil {
		return nil, err
	}
	return &Signer{
		sign: func(commit io.Reader) (string, error) { return signSSH(key, commit) },
		made: func(commit io.Reader, signature string) bool { return verifySSH(key.PublicKey(), commit, signature) },
	}, nil
}

// IsVerifiedBy reports whether one of some armored OpenPGP public keys verifies what s signs.
func (s *Signer) IsVerifiedBy(publicKeys string) bool {
	const probe = "probe"
	ring, err := openpgp.ReadArmoredKeyRing(strings.NewReader(publicKeys))
	if err != nil {
		return false
	}
	signature, err := s.sign(strings.NewReader(probe))
	return err == nil && verifyOpenPGP(ring, strings.NewReader(probe), signature)
}

func (s *Signer) apply(commit *object.Commit) error {
	text, err := signedText(commit)
	if err != nil {
		return err
	}
	commit.PGPSignature, err = s.sign(text)
	return err
}

// lacksSignatureOf reports whether there is a signer, and a head that it has not signed.
func (s *Snapshot) lacksSignatureOf(signer *Signer) bool {
	if signer == nil {
		return false
	}
	return s.unsigned.Get(signer, func() bool {
		head, err := object.GetCommit(s.objects(), s.head())
		return err == nil && !signer.signed(head)
	})
}

// IsSignedBy reports whether a key has signed the head, which vouches for the whole branch.
func (s *Snapshot) IsSignedBy(signer *Signer) bool {
	return !s.head().IsZero() && !s.lacksSignatureOf(signer)
}

func (s *Signer) signed(commit *object.Commit) bool {
	text, err := signedText(commit)
	return err == nil && s.made(text, commit.PGPSignature)
}

// Sign returns an armored, detached signature of a text.
func (s *Signer) Sign(text string) (string, error) { return s.sign(strings.NewReader(text)) }

// Made reports whether a signature of a text is this key's.
func (s *Signer) Made(text, signature string) bool { return s.made(strings.NewReader(text), signature) }

func signedText(commit *object.Commit) (io.Reader, error) {
	unsigned := &plumbing.MemoryObject{}
	if err := commit.EncodeWithoutSignature(unsigned); err != nil {
		return nil, err
	}
	return unsigned.Reader()
}

func openPGPSigner(text []byte) (*Signer, error) {
	ring, err := openpgp.ReadArmoredKeyRing(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("reading the OpenPGP key: %w", err)
	}
	if len(ring) != 1 {
		return nil, fmt.Errorf("the file holds %d OpenPGP keys: export only the one that signs", len(ring))
	}
	key, found := ring[0].SigningKey(time.Now())
	switch {
	case !found:
		return nil, errors.New("the OpenPGP key has expired, is revoked, or is not for signing")
	case key.PrivateKey == nil || key.PrivateKey.Dummy():
		return nil, errors.New("the file does not hold a private key: export it with `gpg --armor --export-secret-keys`")
	case key.PrivateKey.Decrypt([]byte(os.Getenv(signingPassphraseVariable))) != nil:
		return nil, errLocked(signingPassphraseVariable)
	}
	return &Signer{
		sign: func(commit io.Reader) (string, error) {
			var signature strings.Builder
			err := openpgp.ArmoredDetachSign(&signature, ring[0], commit, nil)
			return signature.String(), err
		},
		made: func(commit io.Reader, signature string) bool { return verifyOpenPGP(ring, commit, signature) },
	}, nil
}

func verifyOpenPGP(ring openpgp.EntityList, commit io.Reader, signature string) bool {
	_, err := openpgp.CheckArmoredDetachedSignature(ring, commit, strings.NewReader(signature), nil)
	return err == nil
}
