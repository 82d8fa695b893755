package hang

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/parse"
)

func (d *dump) summarise(h *Hang, found *finding) {
	var sentences []string
	switch {
	case h.Verdict == Healthy && d.opts.Baseline != nil:
		sentences = append(sentences, "Nothing is stuck: no wait stands out from the baseline.")
	case h.Verdict == Healthy:
		sentences = append(sentences, "Nothing looks stuck: the goroutines are at work, or wait for work.")
	case h.Cause != "":
		sentences = append(sentences, d.causeWords(found))
		if behind := d.queuedBehind(found); behind > 0 {
			sentences = append(sentences, fmt.Sprintf("%s %s for a lock too.", phrase.Count(behind, "other goroutine"), verb(behind, "waits", "wait")))
		}
	case len(h.PileUps) == 0:
		sentences = append(sentences, "No goroutine of the program's own is shown to wait.")
	default:
		sentences = d.waitWords(h, found)
	}
	if grown := d.grownWords(); grown != "" {
		sentences = append(sentences, grown)
	}
	if h.Cause == "" && d.cut() {
		missing := "what is stuck"
		if len(d.waits) > 0 && d.waits[0].kind == ForLock {
			missing = "the lock's holder"
		}
		sentences = append(sentences, "The dump is cut, so "+missing+" may be in the missing part.")
	}
	h.Summary = strings.Join(sentences, " ")
}

func (d *dump) causeWords(found *finding) string {
	first, last := found.steps[0], found.steps[len(found.steps)-1]
	switch {
	case found.leak != nil:
		return fmt.Sprintf("%s takes %s (%s) and can return at line %d without releasing it. %s waits for it (%s), and no goroutine holds it.",
			quoted(found.leak.Taken), code(first.wanted.Name), position(found.leak.Taken), found.leak.Exit, quoted(first.waitsAt()), position(first.waitsAt()))
	case found.cause == NotReleased && !found.cycle:
		return fmt.Sprintf("%s waits for %s (%s), which no goroutine holds. It was left locked, perhaps by a panic that was recovered.",
			quoted(first.waitsAt()), code(first.wanted.Name), position(first.waitsAt()))
	case found.cause == NotReleased && len(found.steps) == 1:
		return fmt.Sprintf("%s and %s waits for it again (%s), so the goroutine waits for itself.", first.holdsWords(), first.again(), position(first.waitsAt()))
	case found.cause == NotReleased:
		return fmt.Sprintf("%s and waits for %s, whose function takes that lock again (%s).", first.holdsWords(), code(first.wanted.Name), position(last.waitsAt()))
	case found.cause == RecursiveRead:
		return fmt.Sprintf("%s and %s waits to read it again (%s). That is behind %s (%s), which waits to write until the first read lock is released.",
			first.holdsWords(), first.again(), position(first.waitsAt()), quoted(last.waitsAt()), position(last.waitsAt()))
	case found.cycle:
		return first.holdsWords() + " and " + d.chainWords(found.steps) + "."
	}
	return quoted(first.waitsAt()) + " " + d.chainWords(found.steps) + "."
}

// chainWords is as in "waits for `Index.mu`, which `Index.Scan` holds (index.go:88) while it waits for `Store.mu`".
func (d *dump) chainWords(steps []step) string {
	text := d.does(steps[0].node)
	for i, s := range steps[1:min(len(steps), maxLinks)] {
		if s.by.held == nil {
			text += fmt.Sprintf(" behind %s (%s), which waits to write it", quoted(s.waitsAt()), position(s.waitsAt()))
			continue
		}
		holder := quoted(s.taken())
		if steps[i].by.held != nil && holder == quoted(steps[i].taken()) {
			holder = "another call of " + holder
		}
		text += fmt.Sprintf(", which %s holds (%s) while it %s", holder, position(s.taken()), d.does(s.node))
		if s.wanted == nil {
			text += d.whereWords(s.stack, s.taken())
		}
	}
	if more := len(steps) - maxLinks; more > 0 {
		text += ", and so on through " + phrase.Count(more, "more goroutine")
	}
	return text
}

func (d *dump) whereWords(s *stack, named parse.Frame) string {
	site := d.site(s)
	if site.Func == named.Func {
		return " (" + position(site) + ")"
	}
	return " in " + quoted(site) + " (" + position(site) + ")"
}

func (n *node) waitsAt() parse.Frame { return n.Frames[n.wanted.frame] }

func (s step) holdsWords() string {
	how := ""
	if s.by.held.Read {
		how = " for reading"
	}
	return fmt.Sprintf("%s holds %s%s (%s)", quoted(s.taken()), code(s.by.held.Name), how, position(s.taken()))
}

// again names the function in which a goroutine comes back to its own lock.
func (s step) again() string {
	if s.by.held.frame == s.wanted.frame {
		return "then"
	}
	return "calls " + quoted(s.waitsAt()) + ", which"
}

// does says what one goroutine is doing.
func (d *dump) does(n *node) string {
	if n.wanted == nil || n.kind != ForLock {
		return n.doing(1)
	}
	hasOneLikeIt := slices.ContainsFunc(n.held, func(h instance) bool { return h.Key == n.wanted.Key })
	hasThatOne := slices.ContainsFunc(n.edges, func(e edge) bool { return e.to == n && e.match >= possible })
	switch {
	case n.wanted.Read:
		return "waits to read " + code(n.wanted.Name)
	case hasOneLikeIt && !hasThatOne:
		return "waits for another " + code(n.wanted.Name)
	}
	return "waits for " + code(n.wanted.Name)
}

// doing says what some goroutines of a stack are doing, after their name or number.
func (s *stack) doing(count int) string {
	waits := verb(count, "waits", "wait")
	switch {
	case s.kind == Running:
		return verb(count, "is running", "are running")
	case s.calls("time.Sleep"):
		return verb(count, "sleeps", "sleep")
	case s.calls("database/sql.(*DB).conn") && s.onChannel():
		return waits + " for a connection from the database pool"
	case s.kind == Outside && slices.ContainsFunc(s.inner(), func(f parse.Frame) bool { return f.Package() == "net" }):
		return waits + " for the network"
	case s.kind == Outside:
		return waits + " for input or output"
	case s.inLibrary() && s.kind != ForLock:
		return waits + " for " + quoted(s.Frames[s.first-1])
	case strings.Contains(s.State, "(nil chan)"):
		return waits + " on a nil channel"
	case s.kind == Send:
		return waits + " to send on a channel"
	case s.kind == Select:
		return waits + " in a select"
	case s.kind == Receive:
		return waits + " on a channel"
	}
	return waits + " for " + string(s.kind)
}

// queuedBehind counts the goroutines that wait for a lock and are no part of a finding's words.
func (d *dump) queuedBehind(found *finding) (count int) {
	for _, w := range d.waits {
		if w.kind == ForLock && w.level > idle {
			count += w.count
		}
	}
	for _, s := range found.steps {
		if s.kind == ForLock {
			count--
		}
	}
	return count
}

// waitWords tells of a hang that has no known cause.
func (d *dump) waitWords(h *Hang, found *finding) (sentences []string) {
	w := d.waits[0]
	s := w.commonest
	text := fmt.Sprintf("%s %s%s%s.", phrase.Count(w.count, "goroutine"), s.doing(w.count), d.whereWords(s, parse.Frame{}), w.durationWords())
	if s.CreatedBy != nil && inProgram(*s.CreatedBy) {
		text += fmt.Sprintf(" %s started %s (%s).", quoted(*s.CreatedBy), verb(w.count, "it", "them"), position(*s.CreatedBy))
	}
	if h.Verdict == Unsure {
		sentences = append(sentences, "Nothing is surely stuck.")
	}
	sentences = append(sentences, text)
	if d.leakList {
		sentences = append(sentences, verb(w.count, "It has leaked.", "They have leaked."))
	}
	switch {
	case found != nil && found.guessed:
		sentences = append(sentences, fmt.Sprintf("Goroutine %d is inside the object with the lock at %#x, so it may hold it. It %s%s.",
			found.culprit.id, found.steps[0].address, found.culprit.doing(1), d.whereWords(found.culprit.stack, parse.Frame{})))
	case found != nil && found.leak != nil:
		sentences = append(sentences, fmt.Sprintf("No goroutine holds %s. It may be changing hands, or %s may have left it locked (%s).",
			code(found.culprit.wanted.Name), quoted(found.leak.Taken), position(found.leak.Taken)))
	case found != nil:
		sentences = append(sentences, quoted(found.steps[0].waitsAt())+" "+d.chainWords(found.steps)+".")
	}
	if found == nil && w.kind == ForLock && d.queue.count > 1 {
		sentences = append(sentences, fmt.Sprintf("%s wait for the one lock at %#x.", phrase.Count(d.queue.count, "goroutine"), d.queue.address))
	}
	if h.Verdict == Unsure && d.opts.Earlier == nil {
		sentences = append(sentences, "A healthy program may do the same. A second dump, or one that shows how long each has waited, would tell.")
	}
	if w.kind == ForLock && d.opts.Code == nil {
		sentences = append(sentences, "The source would show who holds which lock.")
	}
	return sentences
}

// grownWords says which waits have more goroutines than in the other dump.
func (d *dump) grownWords() string {
	const most = 3
	var grown []string
	for _, w := range d.waits {
		if w.count > w.before && w.level > idle && len(grown) < most {
			grown = append(grown, fmt.Sprintf("%s from %d to %d", quoted(d.site(w.commonest)), w.before, w.count))
		}
	}
	switch {
	case d.opts.Baseline != nil && grown != nil:
		return "Against the baseline, these waits grew: " + strings.Join(grown, ", ") + "."
	case d.opts.Baseline != nil || d.opts.Earlier == nil:
		return ""
	case grown == nil:
		return "No wait has grown since the dump before."
	}
	return "Since the dump before, these waits grew: " + strings.Join(grown, ", ") + "."
}

func (w *wait) durationWords() string {
	minutes := phrase.Count(int(w.longest/time.Minute), "minute")
	switch {
	case w.longest < time.Minute:
		return ""
	case w.shortest < w.longest:
		return ", the longest for " + minutes
	}
	return ", for " + minutes
}

func verb(count int, one, many string) string {
	if count == 1 {
		return one
	}
	return many
}

var receiverMarks = strings.NewReplacer("(*", "", ")", "", "[...]", "")

// nameOf is as in "Store.Put", or "store.open" for a plain function.
func nameOf(f parse.Frame) string {
	name := receiverMarks.Replace(f.Name())
	if symbol.Of(f).Receiver != "" && !f.Standard() {
		_, name, _ = strings.Cut(name, ".")
	}
	return name
}

func quoted(f parse.Frame) string { return code(nameOf(f)) }

// code marks a name as code. A made-up dump may have anything in one.
func code(name string) string { return "`" + plain(name) + "`" }

func position(f parse.Frame) string { return fmt.Sprintf("%s:%d", plain(symbol.File(f)), f.Line) }

func plain(name string) string {
	const maxName = 200
	return strings.ToValidUTF8(strings.ReplaceAll(name[:min(len(name), maxName)], "`", "'"), "")
}
