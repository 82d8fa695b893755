package issuetext

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
)

// Promising is a quick test that nearly all of a tracker's text fails.
func Promising(text string) bool { return parse.MayHoldCrash(text) || mayLinkFile(text) }

// ReadLog returns nil for a text without a crash.
func ReadLog(log io.Reader) (*ingest.Reading, error) {
	reading, err := ingest.Read(log)
	if _, none := errors.AsType[*ingest.NoCrashError](err); none {
		return nil, nil
	}
	return reading, err
}

// VersionFor returns the version that was stated, unless the dump knows better.
func VersionFor(reading *ingest.Reading, stated string) string {
	if reading.Crashes()[0].Version != "" {
		return ""
	}
	return stated
}

// QuotedIn says of each of a text's dumps whether it is only in a block quote. It returns nil if nothing is quoted.
func QuotedIn(text string, dumps []store.Dump) []bool {
	var own strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(strings.TrimLeft(line, " "), ">") {
			own.WriteString(line)
		}
	}
	if own.Len() == len(text) {
		return nil
	}
	var unquoted []store.Dump
	if reading, _ := ReadLog(strings.NewReader(own.String())); reading != nil {
		unquoted = DumpsOf(reading, "")
	}
	quoted := make([]bool, len(dumps))
	for i, d := range dumps {
		quoted[i] = !slices.ContainsFunc(unquoted, func(u store.Dump) bool { return u.Exact == d.Exact })
	}
	return quoted
}

// DumpsOf returns enough of each crash to know a copy of it. An incomplete one has no signature.
func DumpsOf(reading *ingest.Reading, version string) []store.Dump {
	dumps := make([]store.Dump, len(reading.Crashes()))
	for i := range reading.Crashes() {
		c := &reading.Crashes()[i]
		goroutine := 0
		if len(c.Goroutines) > 0 {
			goroutine = c.Goroutines[0].ID
		}
		dumps[i] = store.Dump{Exact: digest(c.Message, goroutine, c.Frames), Message: digest(c.Message), Version: cmp.Or(version, c.Version)}
		if !c.Incomplete() {
			dumps[i].Signature = cluster.NewFingerprint(c).Signature()
		}
	}
	return dumps
}

// Digest changes when any of the dumps does. It leaves out the signatures, so that a new scheme brings back no deleted report.
func Digest(dumps []store.Dump) string {
	var parts []any
	for _, d := range dumps {
		parts = append(parts, d.Exact, d.Version)
	}
	return digest(parts...)
}

func digest(values ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, values...))
	return hex.EncodeToString(sum[:12])
}
