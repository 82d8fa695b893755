// Package logline lists the parts that one line of a log can play in a crash.
// Package parse classifies lines, and package cut uses the result.
package logline

// Kind says what a line is, whatever wraps it.
type Kind uint8

// The kinds of line.
const (
	Other    Kind = iota
	Blank         // or a wrapper with nothing in it
	Call          // main.weigh(0x1), or created by main.main
	Mention       // it has a sign of a crash, but is none of the kinds below
	Headline      // panic: no crates
	Running       // goroutine 1 [running]:, or a race's later access
	Waiting       // the first line of any other stack
	Frame         // /src/press.go:46 +0x1d, or a frame in another layout
	Stack         // a whole stack, as in a logger's record
)

// Line is what is known of a line.
type Line struct {
	Kind Kind
	// Goroutine is the number in a stack's first line.
	Goroutine int
	// Announces says that a Mention reads like a logger's words above a stack.
	Announces bool
}
