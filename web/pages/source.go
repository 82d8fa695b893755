package pages

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/maintain/mirror"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

const (
	// maxCodeFrames bounds how many frames of a page unfold to their code.
	maxCodeFrames = 24
	linesAround   = 5
	maxDiffLines  = 200
)

// sourceView is what the repository adds to a crash. It is empty without one.
type sourceView struct {
	// match names the builds that fit, if the report states none that does.
	match, note string
	code        map[frameKey]*source.Code
	// fault is the frame whose line is at fault.
	fault frameKey
}

type frameKey struct {
	file string
	line int
}

// keyOf goes by the file's name, since a fingerprint's paths are redacted and a crash's may not be.
func keyOf(f parse.Frame) frameKey {
	return frameKey{f.Func + " " + f.File[strings.LastIndexAny(f.File, `/\`)+1:], f.Line}
}

// addSource gives the evidence its code, if the user may see it, and its statement.
func (p *Pages) addSource(ctx context.Context, scope app.Scope, e *evidence) {
	if e == nil {
		return
	}
	note := p.app.ReadSource(ctx, scope, func(ctx context.Context, repo *source.Repo) error {
		seen, err := repo.Examine(ctx, e.Crash, e.fingerprint, e.options, hang.Options{Earlier: e.earlier})
		if err != nil {
			return err
		}
		e.showHang(seen.Hang)
		e.source = sourceView{note: seen.Found.Note, code: map[frameKey]*source.Code{}}
		if !seen.Found.Stated {
			e.source.match = seen.Found.Match()
		}
		if len(seen.Frames) > 0 {
			e.source.fault = keyOf(seen.Frames[0])
		}
		for _, f := range e.framesWithCode(seen.Found.Modules) {
			if e.source.code[keyOf(f)], err = repo.Code(ctx, seen.Found, f); err != nil {
				return err
			}
		}
		return nil
	})
	if note != "" {
		e.source = sourceView{note: note}
	}
}

// framesWithCode returns the first distinct own frames of those that the page shows.
func (e *evidence) framesWithCode(modules []string) (frames []parse.Frame) {
	seen := map[frameKey]bool{}
	add := func(candidates ...parse.Frame) {
		for _, f := range candidates {
			if len(frames) < maxCodeFrames && f.Own(modules) && !seen[keyOf(f)] {
				seen[keyOf(f)], frames = true, append(frames, f)
			}
		}
	}
	add(e.hangFrames()...)
	add(e.shown.Frames...)
	add(e.Previous...)
	for _, suspect := range e.diagnosis.Suspects {
		add(suspect.Frame)
	}
	return frames
}

func (e *evidence) codeOf(f parse.Frame) *source.Code { return e.source.code[keyOf(f)] }

func (e *evidence) faultCode() *source.Code {
	if e == nil {
		return nil
	}
	return e.source.code[e.source.fault]
}

// shortSignature keeps the start of the statement's part, since that may be all that differs.
func shortSignature(signature string) string {
	stack, statement, _ := strings.Cut(signature, ".")
	return shorten(stack, 14) + statement[:min(len(statement), 6)]
}

// A diffLine is a line of a function, with "-" or "+" as its mark if only one side has it.
type diffLine struct{ mark, text string }

// functionDiff shows how the failing function differs between two crashes.
type functionDiff struct {
	from, to *source.Code
	lines    []diffLine // none if it reads the same
}

// diffFunctions returns nil unless both crashes have their code.
func diffFunctions(from, to *evidence) *functionDiff {
	d := &functionDiff{from: from.faultCode(), to: to.faultCode()}
	if d.from == nil || d.to == nil {
		return nil
	}
	unified := string(diff.Diff("from", []byte(d.from.Function()), "to", []byte(d.to.Function())))
	_, hunks, _ := strings.Cut(unified, "@@\n")
	for line := range strings.Lines(hunks) {
		switch line = strings.TrimRight(line, "\r\n"); {
		case len(d.lines) == maxDiffLines:
			d.lines = append(d.lines, diffLine{" ", "… and more"})
			return d
		case strings.HasPrefix(line, "@@"):
			d.lines = append(d.lines, diffLine{" ", "…"})
		case line != "" && line[0] != '\\':
			d.lines = append(d.lines, diffLine{line[:1], line[1:]})
		}
	}
	return d
}

func (p *Pages) saveSource(w http.ResponseWriter, r *http.Request) error {
	return p.changeSettings(w, r, auth.Maintain, "The source is set as below.", func(scope *app.Scope) error {
		stored, err := p.app.Source.Status(r.Context(), scope.ID)
		stored = app.StatusFor(*scope, stored)
		if err = cmp.Or(err, unchanged(r, stored.Enabled, stored.URL)); err != nil {
			return err
		}
		change := mirror.Change{Enabled: r.PostFormValue("source_enabled") != ""}
		if scope.Access.Has(auth.Administer) {
			now, err := p.app.Source.Status(r.Context(), scope.ID)
			if err != nil {
				return err
			}
			// The form shows the address without its credentials, which must survive a save.
			if address := strings.TrimSpace(r.PostFormValue("source_url")); address != now.URL {
				change.URL = &address
			}
			change.Public = new(r.PostFormValue("source_public") != "")
		}
		return p.app.Source.Set(r.Context(), scope.ID, change)
	})
}
