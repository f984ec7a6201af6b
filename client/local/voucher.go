package local

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"github.com/go-json-experiment/json"
	"strings"
)

const voucherPrefix = "berthv_"

var encoding = base64.RawURLEncoding.Strict()

// Claim is an agent's word on who is calling: one of its processes, or someone who is logged in to its machine.
type Claim struct {
	Machine string `json:"machine"`

	Process string `json:"process,omitzero"` // a client.ProcessID
	Shared  bool   `json:"shared,omitzero"`  // other users' jobs have its Unix account

	User  string `json:"user,omitzero"`
	Until int64  `json:"until,omitzero"` // in seconds since 1970
}

// Key signs vouchers. The server stores only its public half, so nobody can make one from a backup.
type Key struct{ private ed25519.PrivateKey }

// KeyOf returns the key that follows from some random text.
func KeyOf(secret string) Key {
	seed := sha256.Sum256([]byte(secret))
	return Key{ed25519.NewKeyFromSeed(seed[:])}
}

// Public is what an agent gives the server when it joins.
func (k Key) Public() string { return encoding.EncodeToString(k.private.Public().(ed25519.PublicKey)) }

// Sign returns a voucher, which is sent in place of a token.
func (k Key) Sign(claim Claim) string {
	text, _ := json.Marshal(claim) // it cannot fail
	return voucherPrefix + encoding.EncodeToString(append(ed25519.Sign(k.private, text), text...))
}

// Voucher is a claim that has not been checked.
type Voucher struct {
	Claim
	signature, text []byte
}

// ParseVoucher reports whether a secret has the form of a voucher.
func ParseVoucher(secret string) (v Voucher, ok bool) {
	encoded, found := strings.CutPrefix(secret, voucherPrefix)
	data, err := encoding.DecodeString(encoded)
	if !found || err != nil || len(data) < ed25519.SignatureSize {
		return v, false
	}
	v.signature, v.text = data[:ed25519.SignatureSize], data[ed25519.SignatureSize:]
	ok = json.Unmarshal(v.text, &v.Claim) == nil
	return v, ok
}

// SignedBy checks the voucher against what Key.Public returned.
func (v Voucher) SignedBy(public string) bool {
	key, err := encoding.DecodeString(public)
	return err == nil && len(key) == ed25519.PublicKeySize && ed25519.Verify(key, v.text, v.signature)
}
