package parse

import (
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

// Arguments is what the runtime printed between the brackets of a goroutine's frames, a line for each.
// Goroutines with one stack differ only in this, which tells whose lock each of them waits for.
type Arguments string

// At returns a frame's n-th argument, or 0 unless that is one word and the runtime was sure of it.
func (a Arguments) At(frame, n int) uint64 {
	line := string(a)
	for range frame {
		_, line, _ = strings.Cut(line, "\n")
	}
	line, _, _ = strings.Cut(line, "\n")
	depth := 0
	for word := range strings.SplitSeq(line, ", ") {
		if n == 0 && depth == 0 {
			value, _ := strconv.ParseUint(word, 0, 64) // "?" and braces make it no number
			return value
		}
		depth += strings.Count(word, "{") - strings.Count(word, "}")
		if depth == 0 {
			n--
		}
	}
	return 0
}

// detailedMember returns the open stack's goroutine with its parent and its arguments, from the stack's text.
func (s *stack) detailedMember(text string) Member {
	m := s.member()
	var arguments strings.Builder
	_, frames, _ := strings.Cut(text, "\n")
	for line := range strings.SplitSeq(frames, "\n") {
		if strings.HasPrefix(line, "created by ") {
			_, parent, _ := strings.Cut(line, " in goroutine ")
			m.Parent, _, _ = traceline.Number(parent)
			break
		}
		if !strings.HasSuffix(line, ")") || line[0] == '\t' {
			continue
		}
		open := argumentsStart(line)
		if open < 0 {
			continue
		}
		if printed := line[open+1 : len(line)-1]; len(printed) <= maxArguments && strings.Contains(printed, "0x") {
			arguments.WriteString(printed)
		}
		arguments.WriteByte('\n')
	}
	m.Arguments = Arguments(strings.TrimRight(arguments.String(), "\n"))
	return m
}

// forgetDetails frees what only a hang has use for.
func forgetDetails(goroutines []Goroutine) {
	for _, g := range goroutines {
		for i := range g.Members {
			g.Members[i].Parent, g.Members[i].Arguments = 0, ""
		}
	}
}
