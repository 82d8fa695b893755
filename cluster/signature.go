package cluster

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/internal/headline"
)

// Scheme numbers the way that signatures and keys are made. It grows when all of them
// change. When only some do, an upgrade signs the stored crashes again.
const Scheme = 1

// Signature returns a hash of the failure and the path to it. It is the same
// whatever the values in the message, the lines, the build paths and the Go version.
// Two things count only where nothing else tells bugs apart: the line of a frame that shows
// only its path, and the command of a failure in package main.
// Where the source told the statement or explained a hang, a hash of that follows after a dot.
func (f *Fingerprint) Signature() string {
	told := f.statementKeys()
	if e := f.Explained; e != nil {
		told = slices.Concat(told, e.Culprits, []string{f.explained().stackSignature()})
	}
	if len(told) == 0 {
		return f.stackSignature()
	}
	sum := hash(told...)
	return f.stackSignature() + "." + hex.EncodeToString(sum[:6])
}

func (f *Fingerprint) stackSignature() string {
	failure := f.failure()
	var paths []string
	if failure.Class != headline.Innocent {
		for _, s := range f.Stacks {
			path := []string{string(s.Wait)}
			steps := s.steps(Options{})
			for _, step := range steps {
				path = append(path, step.id()+step.API)
			}
			// A library's bug is the same from every command, but each command has its own package main.
			if i := slices.IndexFunc(steps, inProgram); i >= 0 && steps[i].Command != "" {
				path = append(path, steps[i].Command)
			}
			paths = append(paths, strings.Join(path, "\n"))
		}
	}
	if f.Idle {
		paths = append(paths, "idle")
	}
	slices.Sort(paths) // a race's accesses and a hang's waits come in any order
	sum := hash(append(paths, string(f.family()), failure.Text, strconv.FormatBool(f.Incomplete))...)
	return strconv.Itoa(Scheme) + ":" + hex.EncodeToString(sum[:16])
}

func hash(parts ...string) [sha256.Size]byte {
	return sha256.Sum256([]byte(strings.Join(parts, "\x00")))
}

func key(parts ...string) int64 {
	sum := hash(parts...)
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// Keys returns the keys that an [Index] files a representative under.
func (f *Fingerprint) Keys() []int64 {
	const maxSteps, maxPairs = 12, 4
	failure := f.failure()
	keys := []int64{key("failure", failure.Text)}
	if failure.Class == headline.Innocent {
		return keys
	}
	if failure.Class == headline.MapRace {
		failure.Text = "map race"
		keys = append(keys, key("failure", failure.Text))
	}
	for _, s := range f.Stacks {
		steps := s.steps(Options{})
		steps = steps[:min(len(steps), max(maxSteps/len(f.Stacks), 3))]
		for i, step := range steps {
			// Packages move, so they are left out.
			keys = append(keys, key("function", step.name))
			// Where a function is in too many crashes to list, its failure and caller narrow them.
			if i+1 < len(steps) && i < maxPairs/len(f.Stacks) {
				keys = append(keys, key("failing", failure.Text, step.PackageName(), step.name), key("call", step.name, steps[i+1].name))
			}
		}
		if i := slices.IndexFunc(steps, inProgram); i >= 0 && failure.Class == headline.MapRace {
			keys = append(keys, key("map", steps[i].PackageName(), steps[i].Receiver))
		}
	}
	keys = append(keys, f.wordKeys(failure)...)
	if e := f.Explained; e != nil {
		keys = append(keys, (&Fingerprint{Kind: f.Kind, Stacks: e.Stacks}).Keys()...)
		for _, culprit := range e.Culprits {
			keys = append(keys, key("culprit", culprit))
		}
	}
	// A frame that shows no function is found by its line.
	steps := f.first().steps(Options{})
	if i := slices.IndexFunc(steps, inProgram); i >= 0 && steps[i].frame.Line > 0 {
		keys = append(keys, key("place", steps[i].file(), strconv.Itoa(steps[i].frame.Line)))
	}
	for _, s := range f.Statements {
		// The line alone finds a statement that moved.
		keys = append(keys, key("statement", s.Key()), key("line", fmt.Sprint(s.Hash())))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// wordKeys returns keys that tell apart the many failures that one stack can have, as with
// panic(err) in main. A name in the message changes the failure's key, but
// leaves most of these.
func (f *Fingerprint) wordKeys(failure headline.Failure) (keys []int64) {
	if failure.Class != headline.Custom {
		return nil
	}
	var function string
	steps := f.first().steps(Options{})
	if i := slices.IndexFunc(steps, inProgram); i >= 0 {
		function = steps[i].name
	}
	for _, phrase := range failure.Phrases() {
		keys = append(keys, key("words", function, phrase))
	}
	return keys
}

func inProgram(s step) bool { return !s.standard }

// UpstreamKeys returns keys that are equal for crashes of different programs that
// fail in the same way in the same function, whichever program owns that function.
func (f *Fingerprint) UpstreamKeys() []int64 {
	failure := f.failure()
	steps := f.first().steps(Options{})
	i := slices.IndexFunc(steps, func(s step) bool { return inProgram(s) && !s.Assertion() })
	if i < 0 || steps[i].Package == "main" || failure.Class == headline.Innocent {
		return nil
	}
	keys := []int64{key("upstream", failure.Text, steps[i].id())}
	// A fork or a new host changes the import path; two functions in a row make up for it.
	if i+1 < len(steps) && steps[i+1].Package == steps[i].Package {
		keys = append(keys, key("upstream", failure.Text, steps[i].PackageName(), steps[i].name, steps[i+1].name))
	}
	return keys
}
