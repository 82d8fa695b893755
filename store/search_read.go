package store

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/parse"
)

const (
	// maxSearchBytes has room for the top of a dump.
	maxSearchBytes = 64 << 10
	// minPlainWords is how many words make a message, in which the values may differ from crash to crash.
	minPlainWords = 2
)

// A search is what some typed or pasted text means.
type search struct {
	// words must all match, and versions too.
	words, versions []string
	// values and places differ among the crashes of one bug, so they only put a cluster first.
	values []string
	places []parse.Frame
	// signature is set for a whole crash, and version if its log names one.
	signature, version string
}

var (
	// dumpNoise is what stands around the words of a headline that the reader does not take by itself.
	dumpNoise = regexp.MustCompile(`^(?:panic: |fatal error: |WARNING: |--- FAIL: )+| \[recovered.*| \([\d.]+s\)$|^goroutine \d+ .*\]:$`)
	// goFile matches a path, with any line and column.
	goFile = regexp.MustCompile(`^\W*?([^\s"'()]+\.(?:go|s))(?::(\d{1,9})(?::\d+)?)?\W*$`)
	// valueWord is a number, an address or an id.
	valueWord = regexp.MustCompile(`^\d|\d.*\d.*\d`)
	// closureWord is a part of a function's name that the compiler numbers.
	closureWord = regexp.MustCompile(`^(?:func|gowrap|deferwrap|range)?\d+$`)
)

func readSearch(text string) (s search) {
	text = redact.String(text) // as all that is stored was
	report, err := parse.Read(strings.NewReader(text))
	if err == nil && len(report.Crashes) > 0 {
		s.addCrash(&report.Crashes[0])
	}
	if len(s.words) == 0 && len(s.values) == 0 {
		for line := range strings.Lines(clip(text, 4*maxIndexedText)) {
			s.addLine(strings.TrimRight(line, "\r\n"))
		}
	}
	if len(s.words) < minPlainWords {
		s.words, s.values = append(s.words, s.values...), nil
	}
	s.words, s.values = bothEnds(s.words), bothEnds(s.values)
	s.versions, s.places = s.versions[:min(len(s.versions), 2)], s.places[:min(len(s.places), 2)]
	return s
}

// bothEnds shortens a long text to what tells the most: what failed, and why or where.
func bothEnds(all []string) (words []string) {
	for _, word := range all {
		if !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	if extra := len(words) - maxSearchWords; extra > 0 {
		return slices.Delete(words, maxSearchWords/2, maxSearchWords/2+extra)
	}
	return words
}

func (s *search) addCrash(c *parse.Crash) {
	f := cluster.NewFingerprint(c)
	s.addText(f.Message)
	if len(c.Frames) == 0 {
		return
	}
	s.addFrame(*cmp.Or(f.Site(cluster.Options{}), &c.Frames[0]))
	if c.Kind != parse.KindTrace { // a few frames may be from the middle of any stack
		s.signature, s.version = f.Signature(), clip(version.Canonical(c.Version), maxName)
	}
}

func (s *search) addLine(line string) {
	if frame, ok := parse.ReadLine(line); ok {
		s.addFrame(frame)
		return
	}
	s.addText(dumpNoise.ReplaceAllString(strings.TrimSpace(line), ""))
}

// addFrame leaves out the directories, which differ from build to build.
func (s *search) addFrame(f parse.Frame) {
	if !f.Unnamed() {
		s.words = append(s.words, slices.DeleteFunc(splitWords(f.Name()), closureWord.MatchString)...)
	}
	name := fileName(f.File)
	s.words = append(s.words, splitWords(name)...)
	if f.Line > 0 {
		s.places = append(s.places, f)
	} else if folders := splitWords(strings.TrimSuffix(f.File, name)); len(folders) > 0 {
		s.values = append(s.values, folders[len(folders)-1])
	}
}

func (s *search) addText(text string) {
	text = strings.ReplaceAll(text, redact.Mark, " ")                            // or a secret would find every cluster that had one
	for field := range strings.FieldsSeq(wordStart(text, maxIndexedText*9/10)) { // well within what is indexed
		words, bare := splitWords(field), strings.Trim(field, `"'(),:;`)
		_, plain := version.Split(bare)
		switch file := goFile.FindStringSubmatch(field); {
		case file != nil:
			line, _ := strconv.Atoi(file[2]) // none is 0
			s.addFrame(parse.Frame{File: file[1], Line: line})
		case version.Valid(plain) && (bare != plain || plain[0] == 'v' || strings.Count(plain, ".") == 2):
			s.versions = append(s.versions, clip(bare, maxName))
		case slices.ContainsFunc(words, valueWord.MatchString):
			s.values = append(s.values, words...)
		default:
			s.words = append(s.words, words...)
		}
	}
}
