package store

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A lookup is a kind of text that names clusters outright, where other text is words to search for.
type lookup struct {
	pattern *regexp.Regexp
	find    func(f *filter, ctx context.Context, match []string) ([]int64, error)
	// orWords says that such text is searched for as words if it names nothing.
	orWords bool
}

var lookups = []lookup{
	{regexp.MustCompile(`^\d+:[0-9a-f]{16,}\S*$`), (*filter).bySignature, false},
	{regexp.MustCompile(`^(?:https?://\S+)?/clusters/(\d{1,18})(?:[/?#]\S*)?$|^(?i:cluster) #?(\d{1,18})$`), (*filter).byNumber, false},
	{regexp.MustCompile(`^(?:https?://[^/\s]+/)?([\w.-]+/[\w.-]+)(?:#|/issues/|/pull/)(\d{1,9})(?:[/?#]\S*)?$`), (*filter).byIssue, false},
	{regexp.MustCompile(`^()(?i:#|gh-|(?:issue|pr|pull request) #?)(\d{1,9})$`), (*filter).byIssue, false},
	{regexp.MustCompile(`^()(\d{1,9})$`), (*filter).byAnyNumber, true},
}

func (f *filter) bySignature(ctx context.Context, match []string) ([]int64, error) {
	return f.ids(ctx, `SELECT cluster_id FROM signatures WHERE `+f.inProjects(`project_id`)+` AND signature = $1`, match[0])
}

func (f *filter) byNumber(ctx context.Context, match []string) ([]int64, error) {
	id, _ := strconv.ParseInt(match[1]+match[2], 10, 64) // the pattern has only digits
	c, err := f.store.successor(ctx, id)
	if errors.Is(err, ErrNotFound) || err == nil && !slices.ContainsFunc(f.projects, func(p *Project) bool { return p.ID == c.ProjectID }) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return []int64{c.ID}, nil
}

func (f *filter) byIssue(ctx context.Context, match []string) ([]int64, error) {
	number, _ := strconv.Atoi(match[2]) // the pattern has only digits
	return f.linkedTo(ctx, match[1], number)
}

// byAnyNumber takes a number for an issue's, a cluster's and a build's alike.
func (f *filter) byAnyNumber(ctx context.Context, match []string) ([]int64, error) {
	linked, err := f.byIssue(ctx, match)
	if err != nil {
		return nil, err
	}
	numbered, err := f.byNumber(ctx, match)
	return append(linked, numbered...), err
}

// text chooses the clusters that some text names, or that match what it says.
func (f *filter) text(ctx context.Context, text string, partial bool) error {
	if text == "" {
		return nil
	}
	if !strings.ContainsFunc(text, unicode.IsSpace) { // a build can have any name
		build, err := f.versionTerm(ctx, clip(text, maxName))
		if err != nil || len(build.found) > 0 {
			f.require(build)
			return err
		}
	}
	for _, l := range lookups {
		if match := l.pattern.FindStringSubmatch(text); match != nil {
			if ids, err := l.find(f, ctx, match); err != nil || len(ids) > 0 || !l.orWords {
				f.only(ids)
				return err
			}
		}
	}
	read := readSearch(text)
	if read.signature != "" {
		ids, err := f.ids(ctx, `SELECT DISTINCT cluster_id FROM signatures WHERE `+f.inProjects(`project_id`)+` AND `+ofStack, read.signature)
		if err != nil {
			return err
		}
		if len(ids) > 0 {
			f.only(ids)
			return f.preferLine(ctx, ids, read)
		}
	}
	return f.match(ctx, read, partial)
}

// preferLine puts first those of a stack's clusters that have failed on a crash's line: in its version if any has, or else in any.
func (f *filter) preferLine(ctx context.Context, ids []int64, crash search) error {
	if len(ids) < 2 || len(crash.places) == 0 {
		return nil
	}
	onLine := `SELECT DISTINCT cluster_id FROM cluster_tallies WHERE cluster_id IN ` + numberList(ids) + ` AND site_line = $1`
	line := crash.places[len(crash.places)-1].Line
	best, err := f.ids(ctx, onLine+` AND version = $2 AND version <> ''`, line, crash.version)
	if err == nil && len(best) == 0 {
		best, err = f.ids(ctx, onLine, line)
	}
	if len(best) > 0 {
		f.preferred = append(f.preferred, term{found: best, condition: func(*params) string { return `c.id IN ` + numberList(best) }})
	}
	return err
}
