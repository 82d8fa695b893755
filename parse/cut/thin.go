package cut

import (
	"bytes"

	"github.com/dejapanic/dejapanic/parse"
)

// Thin takes the middle lines out of a stretch of log that has no sign of a crash, in place. It leaves
// what the crashes on either side need. That is for a reader who has fallen behind and needs no offsets.
func Thin(text []byte) []byte {
	const below = 4 << 10
	isUTF16 := bytes.IndexByte(text, 0) >= 0 // which would hide its signs
	if len(text) < below+maxAboveBytes || isUTF16 || (parse.Lines{}).NextSign(text) < len(text) {
		return text
	}
	middle := text[below : len(text)-maxAboveBytes]
	first, last := bytes.IndexByte(middle, '\n'), bytes.LastIndexByte(middle, '\n')
	if first < 0 {
		return text
	}
	return append(text[:below+first], text[below+last:]...)
}
