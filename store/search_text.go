package store

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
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
	{regexp.MustCompile(`^()#(\d{1,9})$`), (*filter).byIssue, false},
	{regexp.MustCompile(`^()(\d{1,9})$`), (*filter).byAnyNumber, true},
}

func (f *filter) bySignature(ctx context.Context, match []string) ([]int64, error) {
	return lookUp[int64](ctx, f, `SELECT cluster_id FROM signatures WHERE project_id = $1 AND signature = $2`, match[0])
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

// dumpNoise is what a dump's line has around the words that are indexed: the
// runtime's prefixes and marks, a frame's arguments, and a file's line and offset.
var dumpNoise = regexp.MustCompile(`^(?:panic: |fatal error: |created by |WARNING: |--- FAIL: )+| \[recovered.*|\((?:\.\.\.|[{_]?[{0][0-9a-fx{}?,._ ]*)\)$| \([\d.]+s\)$| in goroutine \d+$|:\d+(?: \+0x[0-9a-f]+.*)?$`)

// homeDirectory is stored without its name.
var homeDirectory = regexp.MustCompile(`^.*?[/\\](?:home|Users)[/\\][^/\\]+`)

func (f *filter) text(ctx context.Context, text string) error {
	if text == "" {
		return nil
	}
	for _, asVersion := range versionFacets(text) {
		if ids, err := f.withFacet(ctx, asVersion); err != nil || len(ids) > 0 {
			return cmp.Or(err, f.anyFacet(ctx, versionFacets(text)))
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
	return f.words(ctx, splitWords(homeDirectory.ReplaceAllString(dumpNoise.ReplaceAllString(text, ""), "")))
}

func (f *filter) words(ctx context.Context, words []string) error {
	if len(words) == 0 {
		f.only(nil)
	}
	// A long text's ends tell the most: what failed, or the file.
	if extra := len(words) - maxSearchWords; extra > 0 {
		words = slices.Delete(words, maxSearchWords/2, maxSearchWords/2+extra)
	}
	for _, word := range words {
		low := foldWord(word)
		high := low + string(unicode.MaxRune)
		err := f.narrowIfRare(ctx, `SELECT cluster_id FROM cluster_words WHERE project_id = $1 AND word >= $2 AND word < $3 ORDER BY word LIMIT $4`, low, high)
		if err != nil {
			return err
		}
		f.where(some(`cluster_words w WHERE w.cluster_id = c.id AND w.word >= ` + f.add(low) + ` AND w.word < ` + f.add(high)))
	}
	return nil
}
