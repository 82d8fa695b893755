package app

import (
	"math"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/module"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
)

// PageOf reads a list's limit and cursor.
func PageOf(query url.Values) (page store.Page, err error) {
	page.Cursor = query.Get("cursor")
	if text := query.Get("limit"); text != "" {
		if page.Limit, err = strconv.Atoi(text); err != nil || page.Limit < 1 {
			return page, problem.New(http.StatusBadRequest, "limit must be a number from 1 to 1000")
		}
	}
	return page, nil
}

// clusterQueryOf reads the filters of a list of clusters, but for its labels.
func (a *App) clusterQueryOf(query url.Values) (q store.ClusterQuery, err error) {
	q = store.ClusterQuery{
		Status: triage.Status(query.Get("status")), Kind: parse.Kind(query.Get("kind")), Text: query.Get("q"),
		Function: query.Get("function"), File: query.Get("file"), Test: query.Get("test"), Version: query.Get("version"),
		View: query.Get("view"), Sort: query.Get("sort"), Partial: query.Get("partial") == "true",
		FirstVersion: query.Get("first_version"), Branch: query.Get("branch"), Assignee: query.Get("assignee"),
	}
	if text := query.Get("since"); text != "" {
		if q.Since, err = a.Since(text); err != nil {
			return q, err
		}
	}
	if text := query.Get("issue"); text != "" {
		if q.Issue, err = strconv.Atoi(strings.TrimPrefix(text, "#")); err != nil || q.Issue < 1 {
			return q, problem.New(http.StatusBadRequest, "issue must be an issue's number")
		}
	}
	q.Page, err = PageOf(query)
	return q, err
}

// SelectionOf reads the signatures and crash ids that a split names.
func SelectionOf(signatures, crashes []string) (store.Selection, error) {
	part := store.Selection{Signatures: signatures}
	for _, text := range crashes {
		id, err := store.ParseCrashID(text)
		if err != nil {
			return part, err
		}
		part.Crashes = append(part.Crashes, id)
	}
	return part, nil
}

// Since reads a time in the past: a date, an RFC 3339 time, "today", "yesterday", or an age such as 90m, 12h, 7d or 2 weeks.
func (a *App) Since(text string) (time.Time, error) { return a.timeOf("since", text, -1) }

// Until reads a time in the future in the same ways. An empty text is the zero time.
func (a *App) Until(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	return a.timeOf("the end of an ignore", text, 1)
}

const day = 24 * time.Hour

var (
	// namedDays start at midnight in UTC, as the charts' days do.
	namedDays = map[string]time.Duration{"yesterday": -day, "today": 0, "tomorrow": day}
	spanWords = regexp.MustCompile(`^([\d.]+) *(?:(m)in(?:ute)?s?|(h)(?:ours?)?|(d)(?:ays?)?|(w)(?:eeks?)?)(?: ago)?$`)
	spanUnits = map[string]time.Duration{"m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day}
)

func (a *App) timeOf(what, text string, direction time.Duration) (time.Time, error) {
	text = strings.TrimSpace(text)
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	text = strings.ToLower(text)
	if offset, ok := namedDays[text]; ok {
		return a.Store.Now().Truncate(day).Add(offset), nil
	}
	unit := time.Duration(1)
	if words := spanWords.FindStringSubmatch(text); words != nil {
		text, unit = words[1]+"m", spanUnits[strings.Join(words[2:], "")]/time.Minute
	}
	span, err := time.ParseDuration(text)
	if err != nil || span < 0 || span > math.MaxInt64/unit {
		return time.Time{}, problem.New(http.StatusBadRequest, "%s must be a date like 2026-03-01, an RFC 3339 time, or a span like 90m, 12h, 7d or 2w", what)
	}
	return a.Store.Now().Add(direction * span * unit), nil
}

// moduleNoise is what people copy along with a module's path.
var moduleNoise = regexp.MustCompile(`^(?:[a-z+]+://)?(?:git@)?(?:www\.|pkg\.go\.dev/)?|(?:\.git|@[^/]*|/tree/.*|[?#].*)?(?:/\.\.\.|/\*|/)?$`)

// ModulesOf reads a project's own modules. A repository's address or a pattern with /... stands for its path.
func ModulesOf(given []string) (modules []string, err error) {
	for _, text := range given {
		path := strings.Replace(moduleNoise.ReplaceAllString(strings.TrimSpace(text), ""), ":", "/", 1)
		if module.CheckImportPath(path) != nil {
			return nil, problem.New(http.StatusBadRequest, "%.100q is not a module's path: write it as go.mod does, like github.com/acme/shop", text)
		}
		modules = append(modules, path)
	}
	return modules, nil
}
