package parse

import (
	"errors"
	"io"
	"strings"

	panicparse "github.com/maruel/panicparse/v2/stack"
)

// argumentBatch bounds what panicparse holds at once.
const argumentBatch = 64

// readArguments has panicparse decode the arguments of each distinct stack. It
// gets them as the aggregates of one stand-in call: its time grows with every
// name and path, it rejects some that the runtime prints, and it panics on
// malformed ones.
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
	for start := 0; start < len(lists); start += argumentBatch {
		end := min(start+argumentBatch, len(lists))
		if decodeArguments(frames[start:end], lists[start:end]) {
			continue
		}
		for i := start; i < end; i++ { // a damaged list costs only itself
			decodeArguments(frames[i:i+1], lists[i:i+1])
		}
	}
}

func decodeArguments(frames []*Frame, lists []string) (ok bool) {
	dump := "goroutine 1 [x]:\nf({" + strings.Join(lists, "}, {") + "})\n\t??:0\n"
	snapshot, _, err := panicparse.ScanSnapshot(strings.NewReader(dump), io.Discard, &panicparse.Opts{})
	if !errors.Is(err, io.EOF) || snapshot == nil {
		return false
	}
	calls := snapshot.Goroutines[0].Stack.Calls
	if len(calls) != 1 || len(calls[0].Args.Values) != len(frames) {
		return false
	}
	for i, list := range calls[0].Args.Values {
		frames[i].Args = flatten(make([]uint64, 0, strings.Count(lists[i], ",")+1), list.Fields.Values)
	}
	return true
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
