package version

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// A build is a release, or a commit somewhere after one.
type build struct {
	component string
	// form is empty for a name that cannot be ordered.
	form string
	// base is canonical semver, also for a date or a number. rest holds any further numbers.
	base string
	rest []int
	// dotted says that it is written like v1.2.0.
	dotted     bool
	unreleased bool
	distance   int // commits past base, where git describe gave them
	commit     string
}

func (b build) ordered() bool { return b.form != "" }

// Lists show the forms in the order of these names.
const (
	formDotted = "dotted"
	formDate   = "dotted or dashed date"
	// A build number's form starts with this, and ends with the word before the number.
	formNumber = "number "
)

// forms lists the ways to write an ordered name, after its component. The first that reads it wins.
var forms = []struct {
	read    func(string) (build, bool)
	example string
}{
	{readDate, "2026-12-10"},
	{readSemver, "v1.2.0-5-gabc1234"},
	{readPadded, "17.03.1"},
	{readNumber, "build-1200"},
}

// readCache holds the names that were read last. Each report compares its version with its cluster's, and a fleet has few.
var readCache, _ = lru.New[string, build](1024) // it fails only for a size below 1

func read(name string) build {
	if b, ok := readCache.Get(name); ok {
		return b
	}
	name = strings.Clone(name) // it may be part of a whole log
	component, rest := Split(name)
	b := readForm(rest)
	b.component = component
	if len(name) <= maxReleaseBytes {
		readCache.Add(name, b)
	}
	return b
}

func readForm(name string) build {
	name = strings.ToLower(strings.TrimSpace(name))
	for _, form := range forms {
		if b, ok := form.read(name); ok {
			return b
		}
	}
	return build{}
}

var (
	described = regexp.MustCompile(`^(.+)-(\d+)-g([0-9a-f]{4,40})$`)
	// Build tools give these suffixes to whatever commit they are run on.
	snapshot = regexp.MustCompile(`(?i)[-.](dev|devel|snapshot|next|nightly|canary|unreleased|main|master|g?[0-9a-f]{7,40})([-.].*)?$`)
	// semver orders "rc10" before "rc2"; as "rc.10" it does not.
	numberedStage = regexp.MustCompile(`^(v[\d.]*\d)-?(alpha|beta|rc|pre)\.?(\d+)`)
)

// cutCommit takes off a name what git describe and build metadata have added.
func cutCommit(s string) (rest string, b build, ok bool) {
	s, b.unreleased = strings.CutSuffix(s, "-dirty")
	s, metadata, _ := strings.Cut(s, "+")
	if strings.ContainsFunc(metadata, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return s, b, false
	}
	if strings.Contains(metadata, "dirty") || strings.Contains(metadata, "unreleased") {
		b.unreleased = true
	}
	if m := described.FindStringSubmatch(s); m != nil {
		s, b.commit = m[1], m[3]
		b.distance, _ = strconv.Atoi(m[2]) // the pattern has only digits
		b.unreleased = b.unreleased || b.distance > 0
	}
	return s, b, true
}

func readSemver(s string) (build, bool) {
	s, b, ok := cutCommit(s)
	s = "v" + strings.TrimPrefix(s, "v")
	b.form, b.dotted = formDotted, true
	if module.IsPseudoVersion(s) {
		b.commit, _ = module.PseudoVersionRev(s)
		b.base, b.unreleased = s, true
		return b, ok
	}
	b.unreleased = b.unreleased || snapshot.MatchString(s)
	b.base = semver.Canonical(numberedStage.ReplaceAllString(s, "$1-$2.$3"))
	// A project that moves to calendar versions starts another series.
	if calendar.MatchString(b.base) {
		b.form = formDate
	}
	return b, ok && b.base != "" && strings.Contains(s, ".")
}

var (
	calendar = regexp.MustCompile(`^v20\d\d\.`)
	padded   = regexp.MustCompile(`^v?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9})((?:\.\d{1,9})*))?([-+].*)?$`)
	date     = regexp.MustCompile(`^(?:v|(?:release|nightly|build)[-._])?(20\d\d)[-_]?(0[1-9]|1[0-2])[-_]?([0-2]\d|3[01])((?:[-._t:]?\d{1,6})*)z?(?:[-._+]g?([0-9a-f]{7,40}))?$`)
	number   = regexp.MustCompile(`^(?:(build|b|rev|r|release|rel|ci|run|pipeline|nightly|main|master|v)[-._]?|#)?(\d{1,15})(?:[-._+]g?([0-9a-f]{7,40}))?$`)
)

// readPadded reads the dotted numbers that semver refuses: 2026.12.01 and 1.2.3.4.
func readPadded(s string) (build, bool) {
	m := padded.FindStringSubmatch(s)
	if m == nil {
		return build{}, false
	}
	b, ok := readSemver(dots(m[1], m[2], m[3]) + m[5])
	b.rest = numbers(m[4])
	return b, ok
}

func readDate(s string) (build, bool) {
	s, b, ok := cutCommit(s)
	m := date.FindStringSubmatch(s)
	if m == nil {
		return b, false
	}
	b.form, b.base, b.rest, b.commit = formDate, dots(m[1], m[2], m[3]), numbers(m[4]), cmp.Or(b.commit, m[5])
	return b, ok
}

func readNumber(s string) (build, bool) {
	s, b, ok := cutCommit(s)
	m := number.FindStringSubmatch(s)
	if m == nil || m[1] == "b" && IsCommit(s) {
		return b, false
	}
	b.form, b.base, b.commit = formNumber+m[1], dots(m[2], "", ""), cmp.Or(b.commit, m[3])
	return b, ok
}

// dots writes three numbers as semver. An empty one is 0.
func dots(major, minor, patch string) string {
	plain := func(n string) string { return cmp.Or(strings.TrimLeft(n, "0"), "0") }
	return "v" + plain(major) + "." + plain(minor) + "." + plain(patch)
}

func numbers(text string) (all []int) {
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < '0' || r > '9' }) {
		n, _ := strconv.Atoi(field) // the field has only digits
		all = append(all, n)
	}
	return all
}

func (b build) line() string {
	if strings.HasPrefix(b.form, formNumber) {
		return b.form
	}
	return semver.MajorMinor(b.base)
}
