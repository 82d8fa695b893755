package otlp

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
)

func digest(parts ...string) string {
	sum := sha256.New()
	hashParts(sum, parts...)
	return hexOf(sum)
}

func hashParts(sum hash.Hash, parts ...string) {
	for _, part := range parts {
		sum.Write(append(binary.AppendUvarint(make([]byte, 0, len(part)+4), uint64(len(part))), part...))
	}
}

func hexOf(sum hash.Hash) string { return hex.EncodeToString(sum.Sum(nil)[:12]) }
