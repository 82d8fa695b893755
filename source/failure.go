package source

import (
	"regexp"

	"github.com/dejapanic/dejapanic/parse"
)

// A failure is a way to crash, with what its fixes tend to say and do.
type failure struct {
	// name ends the sentence "Its subject speaks of …".
	name string
	// headline matches the crash's "kind: message".
	headline *regexp.Regexp
	// subject matches the words that people use for it.
	subject *regexp.Regexp
	// remedy matches a line that suits it, and remedyName ends the sentence "It adds …".
	remedy     *regexp.Regexp
	remedyName string
	// risks lists what a guard can protect the failing line from.
	risks []risk
}

const (
	crashWords = `panic|crash|segfault|segv|segmentation`
	nilWords   = `\bnil\b|\bnull\b|\bnpe\b|deref`
	boundWords = `out.of.(range|bound)|\bbounds?\b|\boob\b|overflow|off.by.one`
	raceWords  = `\brac(e|es|y|ey)\b|datarace|\bconcurrent\b|thread.?safe|unsynchroni`
	hangWords  = `dead.?lock|\bhang(s|ing)?\b|\bhung\b|\bstuck\b|\bstall|\bleak|freez|\bblock(s|ed|ing)\b`

	nilRemedy   = `[!=]= nil\b`
	boundRemedy = `\b(if|case|for)\b.*(\blen\(|[<>]|== -1|!= -1|[!=]= "")|\b(min|max)\(`
	raceRemedy  = `\.R?(Lock|Unlock|Wait)\(\)|\batomic\.|\bsync\.|\.(Load|Store|Swap|CompareAndSwap|Do)\(|(?i:copy|clone)\w*\(|<-`
	hangRemedy  = `\.R?(Lock|Unlock)\(\)|\bselect \{|\.(Done|Close|Stop|Wait)\(\)|\b(close|cancel)\(|Timeout|make\(chan .*,`
)

// failures is tried from the top, and its last row takes any crash.
var failures = []failure{
	{
		name: "a race", headline: re(`^race|concurrent map|WaitGroup (misuse|is reused)`), subject: words(raceWords),
		remedy: re(raceRemedy), remedyName: "synchronisation",
	},
	{
		name: "a hang", headline: re(`^(deadlock|dump|timeout)`), subject: words(hangWords),
		remedy: re(hangRemedy), remedyName: "a way out of a wait",
	},
	{
		name: "a crash", headline: re(`nil pointer|nil map|^signal: SIGSEGV`), subject: words(crashWords + "|" + nilWords),
		remedy: re(nilRemedy + `|\bmake\(map`), remedyName: "a nil check", risks: []risk{nilValue},
	},
	{
		name: "a crash", headline: re(`out of range`), subject: words(crashWords + "|" + boundWords),
		remedy: re(boundRemedy), remedyName: "a check of bounds", risks: []risk{outOfBounds},
	},
	{
		name: "a crash", headline: re(`interface conversion`), subject: words(crashWords + `|type.(assert|conver|cast)|` + nilWords),
		remedy: re(`, \w+ :?= .*\.\(|\.\(type\)`), remedyName: "a checked type assertion", risks: []risk{wrongType},
	},
	{
		name: "a crash", headline: re(`divide by zero`), subject: words(crashWords + `|by.(zero|0)`),
		remedy: re(`[!=<>]=? [01]\b|\bmax\(`), remedyName: "a check for zero", risks: []risk{zeroDivisor},
	},
	{
		name: "a crash", headline: re(`(closed|nil) channel`), subject: words(crashWords + `|closed? (of )?chan|double.clos|` + raceWords),
		remedy: re(raceRemedy + `|\bclose\(`), remedyName: "synchronisation",
	},
	{
		name: "a crash", headline: re(`(?i)unlock of unlocked|negative WaitGroup`), subject: words(crashWords + `|lock|mutex|waitgroup`),
		remedy: re(`\.R?(Lock|Unlock)\(\)|\.(Add|Done)\(`), remedyName: "synchronisation",
	},
	{name: "a crash", headline: re(`stack overflow|stack exceeds`), subject: words(crashWords + `|overflow|recurs|infinite|cycl`)},
	{
		// With no headline, the frames may be of any failure.
		name: "a crash or a hang", headline: re(`^trace`), subject: words(crashWords + "|" + nilWords + "|" + hangWords),
		risks: []risk{nilValue, outOfBounds, wrongType},
	},
	{name: "a crash", headline: re(``), subject: words(crashWords + `|fatal`)},
}

func re(pattern string) *regexp.Regexp    { return regexp.MustCompile(pattern) }
func words(pattern string) *regexp.Regexp { return re(`(?i)` + pattern) }

func failureOf(c *parse.Crash) *failure {
	headline := string(c.Kind) + ": " + c.Message
	for i := range failures {
		if failures[i].headline.MatchString(headline) {
			return &failures[i]
		}
	}
	return &failures[len(failures)-1]
}
