// Package brief words all that is known of one crash, for a terminal, an issue or a coding agent.
// A Brief is plain data, so it can be filled from a checkout or from a server's answer.
package brief

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source"
)

// Brief is one crash. What is empty is left out.
type Brief struct {
	Title   string
	Kind    parse.Kind
	Message string
	// Version is the one that the log states, and Match words the builds that its lines fit.
	Version, Match string
	Site           *parse.Frame
	// Previous is a race's earlier access.
	Frames, Previous []parse.Frame
	// Cause explains the failure from its goroutines, a sentence each.
	Cause   []string
	Hang    *hang.Hang
	Code    *Listing
	History *source.History
	// Standing says how its cluster stands, and Links has the addresses of its page and its issues.
	Standing, Links []string
	// Notes say what could not be told, and how to get it.
	Notes []string
}

// Listing is the code around a failing line.
type Listing struct {
	Path, Build string
	// Lines starts at line First of the file, and At is the number of the failing one.
	Lines     []string
	First, At int
	// Nil names the receiver and the arguments that were nil.
	Nil []string
}

// ListingOf returns a frame's line with a few on each side, or nil for no code.
func ListingOf(code *source.Code) *Listing {
	if code == nil {
		return nil
	}
	around := code.Around(6)
	l := &Listing{Path: code.Path, Build: code.Build.Name(), First: around[0].Number, At: code.Line, Nil: code.Nil}
	for _, line := range around {
		var text strings.Builder
		for _, piece := range line.Pieces {
			text.WriteString(piece.Text)
		}
		l.Lines = append(l.Lines, text.String())
	}
	return l
}

// A section is a heading, some sentences and a block of code. In a sentence, backticks enclose what is quoted.
type section struct {
	heading   string
	sentences []string
	block     []string
}

// sections has the answer first, and then what it rests on.
func (b Brief) sections() []section {
	all := []section{b.failure(), {heading: "Cause", sentences: b.Cause}}
	all = slices.Insert(all, 1, hangSections(b.Hang)...)
	if b.History != nil {
		all = append(all, b.fix(), b.candidates())
	}
	all = append(all, b.code())
	all = append(all, section{heading: "Its cluster", sentences: b.Standing, block: b.Links})
	notes := b.Notes
	if h := b.History; h != nil {
		all = append(all, dependency(h.Dependency), origin(h))
		notes = append(slices.Clip(notes), h.Note)
	}
	all = append(all, stack("Stack", b.Frames), stack("Earlier access", b.Previous), section{heading: "Notes", sentences: notes})
	for i := range all {
		all[i].sentences = slices.DeleteFunc(slices.Clone(all[i].sentences), func(s string) bool { return s == "" })
	}
	return slices.DeleteFunc(all, func(s section) bool { return len(s.sentences)+len(s.block) == 0 })
}

func (b Brief) failure() section {
	const maxLines = 12
	lines := strings.Split(strings.TrimSuffix(string(b.Kind)+": "+b.Message, ": "), "\n")
	s := section{heading: "What failed", block: lines[:min(len(lines), maxLines)]}
	if b.Hang != nil && b.Hang.Verdict != hang.Stuck {
		s.heading = "The dump"
	}
	if b.Site != nil {
		s.sentences = append(s.sentences, fmt.Sprintf("In %s, at %s.", Quote(b.Site.Name()), Quote(place(*b.Site))))
	}
	if b.Version != "" {
		s.sentences = append(s.sentences, "The log says it is "+Quote(b.Version)+".")
	}
	if b.Match != "" {
		s.sentences = append(s.sentences, "The lines match "+b.Match+".")
	}
	return s
}

func hangSections(h *hang.Hang) []section {
	if h == nil {
		return nil
	}
	piles := section{heading: "Where goroutines pile up"}
	for _, pile := range h.Record().PileUps {
		piles.sentences = append(piles.sentences, pile.Line()+".")
	}
	return []section{{heading: "Who waits, and why", sentences: []string{h.Summary}, block: h.Picture()}, piles}
}

func (b Brief) fix() section {
	s := section{heading: "The fix"}
	switch h := b.History; {
	case h.Fix != nil:
		s.sentences = []string{h.Fix.Summary(), commit(h.Fix.Commit), h.Fix.Reason}
	case len(h.Candidates) > 0:
		s.sentences = []string{"No commit is clearly the fix."}
	default:
		s.sentences = []string{"No fix was found."}
	}
	return s
}

func (b Brief) candidates() section {
	s := section{heading: "Commits worth a look"}
	for _, c := range b.History.Candidates {
		release := ""
		if c.Release != "" {
			release = ", in " + c.Release
		}
		s.sentences = append(s.sentences, commit(c.Commit)+release+". "+c.Reason)
	}
	return s
}

func (b Brief) code() section {
	l := b.Code
	if l == nil {
		return section{}
	}
	s := section{heading: "The code", sentences: []string{Quote(l.Path) + " at " + l.Build + "."}}
	for _, name := range l.Nil {
		s.sentences = append(s.sentences, Quote(name)+" was nil.")
	}
	width := len(fmt.Sprint(l.First + len(l.Lines)))
	for i, line := range l.Lines {
		mark := " "
		if l.First+i == l.At {
			mark = ">"
		}
		s.block = append(s.block, fmt.Sprintf("%s %*d  %s", mark, width, l.First+i, line))
	}
	return s
}

func dependency(d *source.Dependency) section {
	if d == nil {
		return section{}
	}
	s := section{heading: "In a dependency", sentences: []string{"It failed inside " + Quote(strings.TrimSpace(d.Module+" "+d.Version)) + ".", d.Reason}}
	if d.Code != "" {
		s.block = []string{d.Code}
	}
	return s
}

func origin(h *source.History) section {
	s := section{heading: "Where it may have come from"}
	if h.LastChange != nil {
		s.sentences = append(s.sentences, "The line was last changed by "+commit(*h.LastChange)+".")
	}
	for _, c := range h.Suspects {
		if h.LastChange == nil || c.Hash != h.LastChange.Hash {
			s.sentences = append(s.sentences, "Just before this build, its stack was changed by "+commit(c)+".")
		}
	}
	if len(h.Owners) > 0 {
		s.sentences = append(s.sentences, "The file's owners are "+Quote(strings.Join(h.Owners, ", "))+".")
	}
	return s
}

func stack(heading string, frames []parse.Frame) section {
	const most = 24
	s := section{heading: heading}
	shown, width := frames[:min(len(frames), most)], 0
	for _, f := range shown {
		width = min(max(width, len(f.Name())), 60)
	}
	for _, f := range shown {
		s.block = append(s.block, fmt.Sprintf("%-*s  %s", width, f.Name(), place(f)))
	}
	if len(frames) > most {
		s.block = append(s.block, fmt.Sprintf("and %d more", len(frames)-most))
	}
	return s
}

func place(f parse.Frame) string {
	if f.File == "" {
		return "an unknown line"
	}
	return fmt.Sprintf("%s:%d", path.Base(f.File), f.Line)
}

func commit(c source.Commit) string {
	return fmt.Sprintf("%s %s (%s, %s)", c.Short(), Quote(c.Subject), c.Author, c.Date.Format(time.DateOnly))
}

// Quote marks text in a sentence as quoted.
func Quote(text string) string { return "`" + strings.ReplaceAll(text, "`", "'") + "`" }
