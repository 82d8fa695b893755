package follow

import (
	"strconv"
	"strings"
	"sync"
	"time"
)

// noticePause is the least time between two lines on one topic.
const noticePause = time.Minute

// A topic is something that may go wrong thousands of times a second.
type topic struct {
	// text may have places for the {count} since the last line, and for the last {cause}.
	text string
	loss bool
}

var (
	skippedLog   = &topic{"warning: crashes came faster than they can be read, so {count} bytes of the log were not searched", true}
	spoolFull    = &topic{"warning: the spool is full, so crashes were dropped: {count}", true}
	rejected     = &topic{"warning: the server cannot take some crashes ({cause}), so they were dropped: {count}", true}
	uncounted    = &topic{"warning: a storm's repeats count only with a token, and on a server as new as this follower, so these did not: {count}", true}
	lostAtExit   = &topic{"warning: crashes that waited in memory are lost: {count}", true}
	spoolTrouble = &topic{"warning: the spool: {cause}", false}
	fileTrouble  = &topic{"warning: {cause}", false}
	serverDown   = &topic{"warning: {cause}; crashes wait in the spool", false}
	refusal      = &topic{"the server refuses the crashes, and they wait in the spool: {cause}", false}
	serverBack   = &topic{"the server takes crashes again", false}
	clipped      = &topic{"warning: dumps of over 4 MiB, whose last goroutines were left out: {count}", false}
	rotatedAway  = &topic{"warning: {cause}: any crash that was written to it meanwhile is not counted", false}
	stoppedEarly = &topic{"stopped before the log's end: follow it again to count the rest", false}
	beganInside  = &topic{"the log begins in the middle of a crash, which is left out", false}
)

// notices says the first of each topic at once, and sums up the rest. It prints
// in a goroutine of its own, so that a blocked standard error holds nothing up.
type notices struct {
	say  func(format string, args ...any)
	stop chan struct{}
	done chan struct{}

	mu   sync.Mutex
	all  []*notice
	lost bool
}

type notice struct {
	*topic
	count int
	cause string
	said  time.Time
}

func newNotices(say func(string, ...any)) *notices {
	n := &notices{say: say, stop: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(n.done)
		for ticks := time.Tick(tick); ; {
			select {
			case <-ticks:
				n.print(false)
			case <-n.stop:
				n.print(true)
				return
			}
		}
	}()
	return n
}

func (n *notices) add(s *topic, count int, cause error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lost = n.lost || s.loss
	found := n.find(s)
	found.count += count
	if cause != nil {
		found.cause = cause.Error()
	}
}

func (n *notices) find(s *topic) *notice {
	for _, found := range n.all {
		if found.topic == s {
			return found
		}
	}
	n.all = append(n.all, &notice{topic: s})
	return n.all[len(n.all)-1]
}

// withdraw forgets what is no longer true.
func (n *notices) withdraw(subjects ...*topic) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, s := range subjects {
		n.find(s).count = 0
	}
}

func (n *notices) print(last bool) {
	var lines []string
	n.mu.Lock()
	for _, u := range n.all {
		if u.count > 0 && (time.Since(u.said) >= noticePause || last && u.loss) {
			lines = append(lines, strings.NewReplacer("{count}", strconv.Itoa(u.count), "{cause}", u.cause).Replace(u.text))
			u.count, u.said = 0, time.Now()
		}
	}
	n.mu.Unlock()
	for _, line := range lines {
		n.say("%s", line)
	}
}

// close says the losses that are still unsaid, and reports whether there were ever any.
func (n *notices) close() (lost bool) {
	close(n.stop)
	<-n.done
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.lost
}
