package parse

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

const (
	elidedOuterFrames = "...additional frames elided..."
	// maxCount keeps sums of goroutines that a text only claims from overflowing.
	maxCount = 1 << 24
	// maxStackText is far more than maxFrames frames of a real program.
	maxStackText = 256 << 10
	// maxArguments is more than the runtime's ten words with their braces.
	maxArguments = 320
)

// A stack gathers the frames of one goroutine as repaired text. Its buffers are
// used again, so that a copy of a known stack costs no allocation.
type stack struct {
	stackState
	text   []byte
	key    []byte // equal for goroutines with the same state and frames
	frames []frameSpans

	// call is the last line that was recognised as a call, and callText all of that line.
	call     traceline.Line
	callText string
	// lead is what a logger put before the next stack's header, on its line.
	lead string
}

type stackState struct {
	open        bool
	heading     traceline.Kind
	prefix      string
	id, minutes int
	state       string
	first, last string // the innermost and outermost functions so far

	copies, copiesMinutes int      // of goroutines that are counted but not shown
	listed                []Member // those of them whose numbers are given

	created  bool // the last of frames is the go statement
	ancestor bool // further frames are those of the goroutine's ancestors
	cut      bool // outer frames are missing

	bare     bool   // its calls have no parentheses, as loggers print them
	profiled bool   // it is a sample of a goroutine profile
	debugger bool   // a debugger or the system printed it, so the lines above are not the program's
	layout   string // the name of its layout, if that is one of package layout's
}

// A frameSpans places the parts of a frame in the stack's text.
type frameSpans struct {
	function, arguments, file span
	line                      int
}

type span struct{ start, end int }

func (s span) in(text string) string { return text[s.start:s.end] }

func (s *stack) begin(first *traceline.Line) {
	s.stackState = stackState{open: true, prefix: first.Prefix}
	s.text, s.key, s.frames = s.text[:0], s.key[:0], s.frames[:0]
	if first.Kind == traceline.Other || first.Kind == traceline.Call || first.Kind == traceline.CreatedBy {
		return
	}
	s.heading, s.id, s.state, s.minutes = first.Kind, first.Number, first.Name, first.Minutes()
	s.text = append(s.text, first.Text...)
	if !strings.HasSuffix(first.Text, ":") {
		s.text = append(s.text, ':')
	}
	s.text = append(s.text, '\n')
	s.key = append(s.key, first.Name...)
}

// hasPrefixLike reports whether prefix is only the wrapper that the open stack has.
func (s *stack) hasPrefixLike(prefix string) bool {
	return s.open && len(s.frames) > 0 && (len(prefix) == len(s.prefix) || sameFields(prefix, s.prefix)) && !mentionsPanic(prefix)
}

func (s *stack) write(text string) span {
	s.text = append(s.text, text...)
	return span{len(s.text) - len(text), len(s.text)}
}

func (s *stack) full() bool { return len(s.frames) >= maxFrames || len(s.text) >= maxStackText }

func (r *reader) addFrame(call, location *traceline.Line) {
	s := &r.stack
	if s.full() {
		s.cut = s.cut || !s.ancestor
		r.warn(limitFrames)
		return
	}
	name := restoreAsterisk(call.Name)
	if !strings.HasSuffix(call.Text, ")") && strings.Contains(name, "_") { // gccgo prints no arguments
		name = demangle(name, location.Name)
	}
	frame := frameSpans{line: location.Number}
	if call.Kind == traceline.CreatedBy {
		s.write("created by ")
		frame.function = s.write(name)
		s.write(call.Text[len("created by ")+len(call.Name):])
	} else {
		frame.function = s.write(name)
		s.write("(")
		frame.arguments = s.write(argumentsOf(call))
		s.write(")")
	}
	s.write("\n\t")
	frame.file = s.write(location.Name)
	s.write(location.Text[len(location.Name):])
	s.write("\n")
	if s.ancestor {
		return
	}
	if len(s.frames) == 0 {
		s.first = name
	}
	s.created = call.Kind == traceline.CreatedBy
	if !s.created {
		s.last = name
	}
	s.prefix = call.Prefix
	s.frames = append(s.frames, frame)
	s.extendKey(name, location.Name, location.Number, s.created)
}

// argumentsOf returns a call's arguments, or the runtime's mark for those that are not shown.
func argumentsOf(call *traceline.Line) string {
	if len(call.Detail) > maxArguments || call.Detail == "" && !strings.HasSuffix(call.Text, "()") {
		return "..."
	}
	return call.Detail
}

func (s *stack) awaitsFrames() bool { return s.open && len(s.frames) == 0 }

func (s *stack) extendKey(function, file string, line int, created bool) {
	key := append(append(append(append(s.key, 0), function...), 0), file...)
	key = binary.AppendUvarint(append(key, 0), uint64(line))
	if created {
		key = append(key, 1)
	}
	s.key = key
}

// restoreAsterisk repairs a receiver whose asterisk Markdown took for emphasis, and dropped or made an underscore.
// The runtime puts only pointer receivers in parentheses, so the asterisk is certain.
func restoreAsterisk(name string) string {
	i := strings.IndexByte(name, '(')
	if i < 0 || i+1 == len(name) || name[i+1] == '*' {
		return name
	}
	receiver, _, _ := strings.Cut(name[i+1:], ")")
	if strings.Contains(strings.TrimSuffix(receiver, "[...]"), ".") {
		return name
	}
	return name[:i+1] + "*" + strings.TrimPrefix(name[i+1:], "_")
}

func (s *stack) addAncestor(heading string) {
	s.ancestor = true
	if !s.full() {
		s.write(strings.TrimSuffix(heading, ":") + ":\n")
	}
}

func (s *stack) addElision(line string) {
	s.cut = s.cut || line == elidedOuterFrames && !s.ancestor
	if !s.full() {
		s.write(line + "\n")
	}
}

// roots holds the outermost frames of goroutines that show no go statement.
var roots = setOf(`main.main runtime.main runtime.goexit runtime.mstart runtime.rt0_go runtime.mcall
	runtime.cgocallback testing.tRunner net/http.(*conn).serve`)

// byProgram reports whether a library set the stack out, not the runtime.
func (s *stack) byProgram() bool { return s.bare || s.layout != "" }

// reachedRoot reports whether the stack has reached its outermost frame.
func (s *stack) reachedRoot() bool {
	if s.created {
		return true
	}
	// The runtime's own layout shows the go statement of these two.
	if s.last == "testing.tRunner" || s.last == "net/http.(*conn).serve" {
		return s.byProgram()
	}
	return roots[s.last]
}

// whole reports whether no frames are missing at the stack's end.
func (s *stack) whole() bool {
	_, name := Frame{Func: s.last}.split()
	initialises := strings.TrimRight(name, ".0123456789") == "init"
	return !s.cut && (s.reachedRoot() || s.profiled || initialises)
}

// repaired returns the finished stack, whose strings share text.
func (s *stack) repaired(text string) repairedStack {
	frames := make([]repairedFrame, len(s.frames))
	for i, f := range s.frames {
		frames[i] = repairedFrame{function: f.function.in(text), arguments: f.arguments.in(text), file: f.file.in(text), line: f.line}
	}
	return repairedStack{id: s.id, minutes: s.minutes, state: s.state, frames: frames, created: s.created}
}

func waitOf(minutes int) time.Duration { return time.Duration(min(minutes, maxCount)) * time.Minute }
