package ingest

import (
	"slices"
	"strings"
	"unicode"

	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/kept"
)

// All that a report says loses its secrets here: its log when it is read, and the rest when it is submitted.

// redactLog takes over a report that has a part for each crash.
func redactLog(report parse.Report, size int64) (*Reading, error) {
	r := &Reading{crashes: report.Crashes, size: size}
	for _, warning := range report.Warnings {
		r.Warn(warning)
	}
	if len(r.crashes) == 0 {
		return nil, &NoCrashError{Language: report.Language, Warnings: strings.Join(r.warnings, " ")}
	}
	for i, part := range report.Parts {
		var above []string
		if i < len(report.Above) {
			above = report.Above[i]
		}
		clean := redact.Below(above, part)
		if clean.String() != part {
			redactFrames(&r.crashes[i])
			if head := headOf(clean.String()); head != headOf(part) {
				takeWords(&r.crashes[i], head)
			}
		}
		r.parts = append(r.parts, clean)
		r.NoteRedacted(clean.Kinds())
	}
	return r, nil
}

// redactFileName keeps the end of a long name. An archive drops the slash before a home directory.
func redactFileName(name string) string {
	if name == "" {
		return ""
	}
	name = strings.TrimPrefix(redact.Path("/"+strings.Join(strings.FieldsFunc(name, unicode.IsControl), " ")), "/")
	return strings.ToValidUTF8(name[max(0, len(name)-maxLabelBytes):], "")
}

// headOf returns a crash's text down to its first stack.
func headOf(part string) string {
	head, _, _ := strings.Cut(part, "\n\n")
	return head
}

// takeWords gives a crash the message and facts of its redacted text, so that answers, pages and exports agree.
func takeWords(c *parse.Crash, head string) {
	again, err := parse.Read(strings.NewReader(head + "\n\n"))
	if err != nil || len(again.Crashes) == 0 {
		redactCrash(c)
		return
	}
	clean := &again.Crashes[0]
	c.Message, c.Test, c.Version, c.FuzzInput = clean.Message, clean.Test, clean.Version, clean.FuzzInput
}

// redactCrash is for a crash that has no text.
func redactCrash(c *parse.Crash) {
	redact.Strings(&c.Message, &c.Test, &c.Version, &c.NamedVersions, &c.FuzzInput)
	redactFrames(c)
}

// redactFrames takes out of a crash's paths what was taken out of its text, which spares reading that again.
func redactFrames(c *parse.Crash) {
	clean := map[string]string{}
	redactFrame := func(f *parse.Frame) {
		if f == nil {
			return
		}
		if _, ok := clean[f.File]; !ok {
			clean[f.File] = redact.Path(f.File)
		}
		f.File = clean[f.File]
	}
	stacks := [][]parse.Frame{c.Frames, c.Previous}
	redactFrame(c.CreatedBy)
	for _, g := range c.Goroutines {
		stacks = append(stacks, g.Frames)
		redactFrame(g.CreatedBy)
	}
	for _, frames := range stacks {
		for i := range frames {
			redactFrame(&frames[i])
		}
	}
}

// A redactedSubmission has no secrets. Rows are made from nothing else.
type redactedSubmission struct{ Submission }

func (s Submission) redact() redactedSubmission {
	redact.Strings(&s.Version, &s.Commit, &s.Component, &s.Branch, &s.URL)
	var labels label.Builder
	labels.AddSet(s.Labels)
	s.Labels = labels.Set()
	if s.Issue != nil {
		s.Issue = new(*s.Issue)
		redact.Strings(&s.Issue.Title)
	}
	return redactedSubmission{s}
}

// RedactStored applies today's rules to a stored report and its text, which is empty if it was dropped.
// It reports whether it found a secret. The report's crashes are for [RedactStoredCrash].
func RedactStored(r *store.Report, text string) (changed bool) {
	before := [...]string{r.Version, r.Commit, r.Branch, r.URL}
	redact.Strings(&r.Version, &r.Commit, &r.Branch, &r.URL)
	changed = before != [...]string{r.Version, r.Commit, r.Branch, r.URL}

	marked := r.TextFormat >= kept.Format && text != ""
	old := []string{text}
	if marked {
		old = nil
		for _, c := range r.Crashes {
			old = append(old, text[c.TextStart:c.TextEnd])
		}
	}
	parts, textChanged := make([]redact.Clean, len(old)), false
	for i, part := range old {
		parts[i] = redact.Text(part)
		textChanged = textChanged || parts[i].String() != part
		r.Redacted = withKinds(r.Redacted, parts[i].Kinds())
	}
	if textChanged {
		r.SetText(parts)
		if marked {
			store.PlaceTexts(r.Crashes, parts)
		}
	}
	return changed || textChanged
}

// RedactStoredCrash returns a stored crash as today's rules leave it.
func RedactStoredCrash(c *store.Crash) *store.Crash {
	clean := *c
	redact.Strings(&clean.Message, &clean.Test, &clean.Version, &clean.Component, &clean.SideBranch)
	clean.RewriteLabels(redact.String)
	if c.Site != nil {
		clean.Site = new(*c.Site)
		clean.Site.File = redact.Path(c.Site.File)
	}
	return &clean
}

func withKinds(kinds, more []string) []string {
	for _, kind := range more {
		if !slices.Contains(kinds, kind) {
			kinds = append(slices.Clip(kinds), kind)
		}
	}
	return kinds
}
