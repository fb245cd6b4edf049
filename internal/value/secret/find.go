package secret

import (
	"crypto/rand"
	"encoding/binary"
	"math/bits"
)

// weights are this process's own, so nobody can make a text whose hash is near a secret's.
var weights = func() (table [256]uint64) {
	random := make([]byte, 8*len(table))
	rand.Read(random)
	for i := range table {
		table[i] = binary.LittleEndian.Uint64(random[8*i:])
	}
	return table
}()

// Find returns where the secret first is in a text, or -1. It compares rolling hashes, so that its
// time tells nothing of how much of the secret a guess has right, as that of strings.Index would.
func (t Text) Find(in string) int {
	if t == "" || len(in) < len(t) {
		return -1
	}
	var wanted, window uint64
	for i := range len(t) {
		wanted, window = bits.RotateLeft64(wanted, 1)^weights[t[i]], bits.RotateLeft64(window, 1)^weights[in[i]]
	}
	for at := 0; ; at++ {
		if window == wanted && in[at:at+len(t)] == string(t) {
			return at
		}
		if at+len(t) == len(in) {
			return -1
		}
		window = bits.RotateLeft64(window, 1) ^ bits.RotateLeft64(weights[in[at]], len(t)) ^ weights[in[at+len(t)]]
	}
}
