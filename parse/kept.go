package parse

import (
	"fmt"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
	"github.com/dejapanic/dejapanic/parse/internal/unwrap"
	"github.com/dejapanic/dejapanic/parse/logrecord"
)

// A Report's Text is the repaired crashes, with marked lines for the log around
// them and for what was worked out from the rest of it. Reading it involves no
// guess, so it gives the same crashes. It is a stored format: each crash stands
// between a keptStart and a keptEnd, which in the first release held them all.
const (
	contextMark = "⋮ "
	factsMark   = "⋮⋮ crash "
	keptStart   = "⋮⋮ kept by dejapanic\n"
	keptEnd     = "⋮⋮ end"
)

// A fact is a field of a crash that its stacks do not show.
type fact struct {
	name  string
	value *string
}

func (c *Crash) facts() []fact {
	return []fact{
		{"kind", (*string)(&c.Kind)}, {"version", &c.Version}, {"test", &c.Test}, {"signal", &c.Signal},
		{"address", &c.FaultAddress}, {"go", &c.GoVersion}, {"os", &c.OS}, {"arch", &c.Arch}, {"input", &c.FuzzInput},
		{"named", &c.NamedVersions},
	}
}

// writeCounts notes in the text the goroutines that have none of their own.
func (d *draft) writeCounts() {
	for _, b := range d.buckets {
		if b.withoutText > 0 {
			var lines strings.Builder
			lines.WriteString(copiesLine(b.withoutText, b.Wait))
			writeMembers(&lines, b.listed)
			d.stacks[b.part] += lines.String()
		}
	}
	if d.countedOnly > 0 {
		d.stacks = append(d.stacks, fmt.Sprintf("...%d%s\n", d.countedOnly, countedOnlyWords))
	}
}

func keptText(drafts []*draft, cut cuts) (text string, parts []string) {
	size := 0
	for _, d := range drafts {
		size += len(d.Message) + 512
		for _, part := range d.stacks {
			size += len(part) + 1
		}
	}
	var out strings.Builder
	out.Grow(size)
	for _, d := range drafts {
		start := out.Len()
		out.WriteString(keptStart)
		d.writeKept(&out, cut)
		out.WriteString(keptEnd + "\n")
		parts = append(parts, out.String()[start:])
	}
	return out.String(), parts
}

// Text writes a crash that came from no log as one of a Report's Parts.
func (c *Crash) Text() string {
	c = c.printable()
	d := &draft{Crash: *c}
	for i := range c.allGoroutines() {
		var part strings.Builder
		c.writeGoroutine(&part, i, false)
		d.stacks = append(d.stacks, part.String())
	}
	text, _ := keptText([]*draft{d}, cuts{})
	return text
}

func (d *draft) writeKept(out *strings.Builder, cut cuts) {
	writeLines := func(mark string, lines ...string) {
		for _, line := range lines {
			out.WriteString(mark)
			out.WriteString(line)
			out.WriteByte('\n')
		}
	}
	out.WriteString(d.recordText())
	if d.versionLine != "" && !containsLine(d.before, d.versionLine) {
		writeLines(contextMark, d.versionLine)
	}
	writeLines(contextMark, d.before...)
	out.WriteString(factsMark[:len(factsMark)-1])
	for _, f := range d.facts() {
		if *f.value != "" {
			out.WriteString(" " + f.name + "=" + *f.value)
		}
	}
	if d.Truncated {
		out.WriteString(" truncated")
	}
	if d.PassedOnRetry {
		out.WriteString(" passed-on-retry")
	}
	for _, passed := range cut.passed {
		out.WriteString(" limit=" + string(passed))
	}
	if cut.omitted > 0 {
		fmt.Fprintf(out, " omitted=%d", cut.omitted)
	}
	out.WriteByte('\n')
	writeLines("", d.headline())
	writeLines("", d.notes...)
	for _, part := range d.stacks {
		out.WriteByte('\n')
		out.WriteString(part)
	}
	writeLines(contextMark, d.after...)
}

func containsLine(lines []string, line string) bool {
	for _, s := range lines {
		if strings.HasSuffix(line, s) {
			return true
		}
	}
	return false
}

// A keptReader holds the place in a Report's Text.
type keptReader struct {
	section keptSection
	context []string
	record  string
	call    traceline.Line
}

type keptSection uint8

const (
	inStacks keptSection = iota
	atHeadline
	inMessage
)

// readKept reads a piece of a Report's Text, and returns whatever follows its end.
func (r *reader) readKept(text string) (rest string) {
	if r.kept == nil {
		r.kept = new(keptReader)
	}
	for text != "" {
		var s string
		s, text, _ = strings.Cut(text, "\n")
		if s == keptEnd && r.kept.section != atHeadline {
			r.finishKept()
			r.kept = nil
			return text
		}
		r.readKeptLine(unwrap.Printable(s))
	}
	return ""
}

func (r *reader) finishKept() {
	if r.draft != nil {
		r.draft.after, r.kept.context = r.kept.context, nil
	}
	r.finishCrash(nil)
}

func (r *reader) readKeptLine(s string) {
	k, d := r.kept, r.draft
	switch {
	case k.section == atHeadline && d != nil:
		k.section = inMessage
		d.Message = raceMessage
		if d.Kind != KindRace {
			d.Message = strings.Clone(clip(strings.TrimPrefix(s, traceline.TrimRight(headlinePrefixes[d.Kind])), maxMessage+1))
			d.Message = strings.TrimPrefix(d.Message, " ")
		}
	case strings.HasPrefix(s, factsMark):
		r.finishKept()
		r.draft = &draft{kept: true, before: k.context, origin: origin{kept: k.record}}
		r.readFacts(s[len(factsMark):])
		k.section, k.context, k.record = atHeadline, nil, ""
	case d == nil && strings.HasPrefix(s, logrecord.Mark):
		if len(k.record)+len(s) < logrecord.MaxText {
			k.record += s + "\n"
		}
	case strings.HasPrefix(s, contextMark):
		k.section = inStacks
		if len(k.context) < 8 {
			k.context = append(k.context, strings.Clone(clip(s[len(contextMark):], maxContext)))
		}
	case d == nil:
	case s == "":
		k.section = inStacks
		r.closeStack()
	case k.section == inStacks:
		r.readKeptStack(s)
	case s[0] == '\t':
		if len(d.Message) < maxMessage {
			d.Message = clip(d.Message+"\n"+s[1:], maxMessage)
		}
	case len(d.notes) < maxNotes:
		d.notes = append(d.notes, strings.Clone(clip(s, maxContext)))
	}
}

func (r *reader) readKeptStack(s string) {
	if s[0] == '\t' {
		location := traceline.ReadWholeLocation(s[1:])
		if call := &r.kept.call; location.Kind == traceline.Location && call.Kind != traceline.Other {
			if !r.stack.open {
				r.stack.begin(call)
			}
			if !r.stack.created || r.stack.ancestor {
				r.addFrame(call, &location)
			}
		}
		r.kept.call = traceline.Line{}
		return
	}
	if strings.HasPrefix(s, "...") && r.applyElision(s) {
		return
	}
	switch line := traceline.ReadWhole(s); {
	case line.Kind == traceline.Call || line.Kind == traceline.CreatedBy:
		r.kept.call = line
	case line.Kind == traceline.Origin && strings.HasPrefix(s, "[") && r.stack.open:
		r.stack.addAncestor(line.Text)
	case line.Kind != traceline.Other:
		r.closeStack()
		r.stack.begin(&line)
	}
}

var kinds = setOf("panic fatal signal race timeout deadlock dump trace failure")

func (r *reader) readFacts(s string) {
	d := r.draft
	facts := d.facts()
	for word := range strings.FieldsSeq(s) {
		name, value, _ := strings.Cut(word, "=")
		switch name {
		case "truncated":
			d.Truncated = true
		case "passed-on-retry":
			d.PassedOnRetry = true
		case "limit":
			r.warn(loss(strings.Clone(value)))
		case "omitted": // every part of a report has the same number
			n, _, _ := traceline.Number(value)
			r.omitted = max(r.omitted, min(n, maxCount))
		}
		for _, f := range facts {
			if f.name == name {
				*f.value = strings.Clone(clip(value, traceline.MaxName))
			}
		}
	}
	if !kinds[string(d.Kind)] {
		d.Kind = KindTrace
	}
}
