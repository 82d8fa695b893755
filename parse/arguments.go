package parse

import (
	"bytes"
	"io"

	panicparse "github.com/maruel/panicparse/v2/stack"
)

// argumentBatch bounds what panicparse holds at once.
const argumentBatch = 256

// readArguments has panicparse decode the arguments of each distinct stack.
// It gets stand-ins for names and paths: its time grows with their length, it
// rejects some that the runtime prints, and it panics on malformed ones.
func readArguments(buckets []bucket) {
	var frames []*Frame
	var lists []string
	for _, b := range buckets {
		for i, list := range b.arguments {
			if list != "" && list != "..." {
				frames, lists = append(frames, &b.Frames[i]), append(lists, list)
			}
		}
	}
	var dump bytes.Buffer
	for len(lists) > 0 {
		dump.Reset()
		dump.WriteString("goroutine 1 [x]:\n")
		for _, list := range lists[:min(len(lists), argumentBatch)] {
			dump.WriteString("f(")
			dump.WriteString(list)
			dump.WriteString(")\n\t??:0\n")
		}
		// It stops after a list that it cannot read, so an error costs only that one.
		snapshot, _, _ := panicparse.ScanSnapshot(&dump, io.Discard, &panicparse.Opts{})
		if snapshot == nil {
			return
		}
		calls := snapshot.Goroutines[0].Stack.Calls
		for i := range calls {
			values := calls[i].Args.Values
			frames[i].Args = flatten(make([]uint64, 0, len(values)), values)
		}
		done := max(len(calls), 1)
		frames, lists = frames[done:], lists[done:]
	}
}

func flatten(words []uint64, values []panicparse.Arg) []uint64 {
	for i := range values {
		if v := &values[i]; v.IsAggregate {
			words = flatten(words, v.Fields.Values)
		} else {
			words = append(words, v.Value)
		}
	}
	return words
}
