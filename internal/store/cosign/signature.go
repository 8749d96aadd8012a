package cosign

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
)

const claimType = "cosign container image signature"

// ErrOtherKey says that a signature was not made by the key that checked it.
var ErrOtherKey = errors.New("it is signed, but not by this key")

// A Signature is a claim about a manifest, and the proof of who made it.
type Signature struct {
	Payload []byte
	// Proof is the ECDSA signature of the payload, in base64.
	Proof string
}

type claim struct {
	Critical struct {
		Identity struct {
			Repository string `json:"docker-reference"`
		} `json:"identity"`
		Image struct {
			Digest string `json:"docker-manifest-digest"`
		} `json:"image"`
		Type string `json:"type"`
	} `json:"critical"`
	Optional json.RawMessage `json:"optional"`
}

// Sign vouches for the manifest with a digest. The same input gives the same signature (RFC 6979).
func (k *PrivateKey) Sign(repository, digest string) (Signature, error) {
	var c claim
	c.Critical.Identity.Repository = repository
	c.Critical.Image.Digest = digest
	c.Critical.Type = claimType
	payload, err := json.Marshal(c)
	if err != nil {
		return Signature{}, err
	}
	sum := sha256.Sum256(payload)
	proof, err := k.key.Sign(nil, sum[:], crypto.SHA256)
	return Signature{payload, base64.StdEncoding.EncodeToString(proof)}, err
}

// Verify checks that k made a signature, and for this manifest. Like cosign it ignores the repository, so that mirrors verify.
func (k *PublicKey) Verify(s Signature, digest string) error {
	sum := sha256.Sum256(s.Payload)
	proof, err := base64.StdEncoding.DecodeString(s.Proof)
	if err != nil || !ecdsa.VerifyASN1(k.key, sum[:], proof) {
		return ErrOtherKey
	}
	var c claim
	if json.Unmarshal(s.Payload, &c) != nil || c.Critical.Type != claimType {
		return errors.New("what this key signed is not a cosign claim about an artifact")
	}
	if signed := c.Critical.Image.Digest; signed != digest {
		return fmt.Errorf("its signature was made for another artifact, %q", signed)
	}
	return nil
}
