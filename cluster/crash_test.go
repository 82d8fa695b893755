package cluster_test

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/memindex"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/parse"
)

const (
	nilPointer = "runtime error: invalid memory address or nil pointer dereference"
	outOfRange = "runtime error: index out of range [3] with length 1"
)

var shelf = cluster.Options{Modules: []string{sample.Module}}

// frames reads a stack written as "~pkg.Func(0x1):file:line ...", innermost first.
// A "~" stands for the sample's module. The argument, file and line may be left out.
func frames(stack string) (all []parse.Frame) {
	for word := range strings.FieldsSeq(stack) {
		parts := append(strings.Split(strings.ReplaceAll(word, "~", sample.Module+"/"), ":"), "", "")
		line, _ := strconv.Atoi(parts[2])
		frame := parse.Frame{Func: parts[0], File: "/src/" + cmp.Or(parts[1], "code") + ".go", Line: line}
		if name, argument, ok := strings.Cut(frame.Func, "(0x"); ok {
			value, _ := strconv.ParseUint(strings.TrimSuffix(argument, ")"), 16, 64)
			frame.Func, frame.Args = name, []uint64{value}
			if value == 0 {
				frame.Zero = 1
			}
		}
		all = append(all, frame)
	}
	return all
}

// crash makes a panic, or a fatal error if the message starts so. A stack that ends in "..." is cut.
func crash(message, stack string) *parse.Crash {
	c := &parse.Crash{Kind: parse.KindPanic, Message: message}
	if rest, ok := strings.CutPrefix(message, "fatal error: "); ok {
		c.Kind, c.Message = parse.KindFatal, rest
	} else if message == "" {
		c.Kind = parse.KindTrace
	}
	stack, c.Truncated = strings.CutSuffix(stack, " ...")
	c.Frames = frames(stack)
	return c
}

// dump makes a hang of goroutines written as "COUNT STATE | STACK".
func dump(goroutines ...string) *parse.Crash {
	c := &parse.Crash{Kind: parse.KindDump}
	for _, text := range goroutines {
		head, stack, _ := strings.Cut(text, " | ")
		number, state, _ := strings.Cut(head, " ")
		count, _ := strconv.Atoi(number)
		c.Goroutines = append(c.Goroutines, parse.Goroutine{Count: count, State: state, Frames: frames(stack)})
	}
	c.Frames = c.Goroutines[0].Frames
	return c
}

func deadlock(goroutines ...string) *parse.Crash {
	c := dump(goroutines...)
	c.Kind = parse.KindDeadlock
	return c
}

func dataRace(later, earlier string) *parse.Crash {
	return &parse.Crash{Kind: parse.KindRace, Frames: frames(later), Previous: frames(earlier)}
}

func in(version string, c *parse.Crash) *parse.Crash {
	c.Version = version
	return c
}

func read(t testing.TB, text string) *parse.Crash {
	t.Helper()
	report, err := parse.Read(strings.NewReader(text))
	if err != nil || len(report.Crashes) != 1 {
		t.Fatalf("got %+v and %v, want one crash", report, err)
	}
	return &report.Crashes[0]
}

func recorded(t testing.TB, bug, version string) *parse.Crash {
	t.Helper()
	return read(t, sample.Text(bug, version))
}

// group returns the crashes' clusters, such as "[1 1 2]".
func group(t *testing.T, index *memindex.Index, crashes ...*parse.Crash) string {
	t.Helper()
	var ids []int64
	for _, c := range crashes {
		match, err := index.Add(t.Context(), cluster.NewFingerprint(c), shelf)
		if err != nil {
			t.Fatal(err)
		}
		ids = append(ids, match.Cluster)
	}
	return fmt.Sprint(ids)
}
