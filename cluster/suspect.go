package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// Suspect is a goroutine that may be the other side of a map race.
type Suspect struct {
	Goroutine parse.Goroutine
	Frame     parse.Frame // its site
	Reason    string
}

// suspects returns the goroutines that are in map code or share an object with
// the failing one, the likeliest first.
func suspects(c *parse.Crash, opts Options) []Suspect {
	const maxSuspects, nearFailure = 5, 4
	start := programStart(c.Kind, c.Frames)
	if start < 0 || len(c.Goroutines) < 2 {
		return nil
	}
	// held maps each pointer to the innermost failing frame that has it.
	held := map[uint64]int{}
	for i, f := range slices.Backward(c.Frames[:min(len(c.Frames), start+nearFailure)]) {
		for k, arg := range f.Args {
			if (i >= start || inMapCode(f)) && isPointer(f, k) {
				held[arg] = i
			}
		}
	}
	type ranked struct {
		index, strength int
		signs           []string
	}
	var found []ranked
	for i, g := range c.Goroutines[1:] {
		if strength, signs := suspicion(g, c.Frames, start, held); strength > 0 {
			found = append(found, ranked{i + 1, strength, signs})
		}
	}
	slices.SortStableFunc(found, func(a, b ranked) int { return cmp.Compare(b.strength, a.strength) })
	var named []Suspect
	for _, r := range found {
		g := c.Goroutines[r.index]
		if frame := site(g.Frames, opts); frame != nil {
			named = append(named, Suspect{g, *frame, "It may be the other side of the race: it " + strings.Join(r.signs, ", and ") + "."})
		}
		if len(named) == maxSuspects {
			break
		}
	}
	return named
}

// suspicion weighs the signs that a goroutine uses the failing goroutine's map.
func suspicion(g parse.Goroutine, failing []parse.Frame, start int, held map[uint64]int) (strength int, signs []string) {
	first := slices.IndexFunc(g.Frames, func(f parse.Frame) bool { return !f.Standard() })
	if first < 0 {
		return 0, nil
	}
	active := g.State == "running" || g.State == "runnable"
	if slices.ContainsFunc(g.Frames[:first], inMapCode) {
		strength, signs = 8, []string{"is in map code"}
	} else if active && g.Frames[first].Func == failing[start].Func {
		strength, signs = 4, []string{"is running the same function"}
	}
	nearest, pointer, holder, significant := len(failing), uint64(0), "", false
	for _, f := range g.Frames {
		for _, arg := range f.Args {
			// Of the frames that hold it, one outside the standard library tells most.
			if i, ok := held[arg]; ok && (i < nearest || i == nearest && !f.Standard() && !significant) {
				nearest, pointer, holder, significant = i, arg, f.Name(), !f.Standard()
			}
		}
	}
	if holder != "" {
		strength += max(6-2*max(nearest-start, 0), 1)
		signs = append(signs, fmt.Sprintf("holds %#x in %s, as the failing goroutine does in %s", pointer, holder, failing[nearest].Name()))
	}
	if strength > 0 && active {
		strength++
	}
	return strength, signs
}

func inMapCode(f parse.Frame) bool {
	for _, prefix := range []string{"runtime.map", "internal/runtime/maps.", "runtime.evacuate", "runtime.growWork", "runtime.hashGrow", "reflect.map"} {
		if strings.HasPrefix(f.Func, prefix) {
			return true
		}
	}
	return false
}

// isPointer reports whether a frame's i-th argument word looks like an object's address.
func isPointer(f parse.Frame, i int) bool {
	// A 64-bit heap lies above this. Types and functions, which all goroutines share, lie below.
	const heap, firstPage = 1 << 36, 1 << 16
	if arg := f.Args[i]; arg >= heap {
		return arg < 1<<48
	}
	s := symbol.Of(f)
	return i == 0 && f.Args[0] >= firstPage && strings.Contains(f.Func, "(*") && !s.Closure && !f.Standard()
}
